// Finding a job of a batch, and its windows.

#include "common/common.cl"
#include "shared/jobs.h"

// A batch is two kernel arguments.
#define BATCH_OF_JOBS Batch batch, global const Job *jobs
#define JOB(number) job_at(batch, jobs, number)

INLINE Job job_at(Batch batch, global const Job* jobs, int number) {
  number += batch.start;
  if (batch.across == 0) return jobs[number];
  Job job = batch.first;
  if (number == 0) return job;
  const int x = number % batch.across * batch.step, y = number / batch.across * batch.step;
  job.x += x;
  job.y += y;
  job.left += x;
  job.top += y;
  job.index = number;
  return job;
}

// Only the place and the size of the template, for a kernel that writes the rest of the job.
INLINE Job template_of_job(Batch batch, global const Job* jobs, int number) {
  if (batch.across != 0) return JOB(number);
  jobs += batch.start + number;
  Job job = batch.first;
  job.x = jobs->x;
  job.y = jobs->y;
  job.width = jobs->width;
  job.height = jobs->height;
  return job;
}

// Left, top, right and bottom of the job's windows that lie within the batch's bounds.
INLINE int4 windows_of(Batch batch, Job job) {
  return (int4)(max(batch.left - job.left, 0), max(batch.top - job.top, 0),
                min(batch.right - job.left - job.width + 1, batch.columns),
                min(batch.bottom - job.top - job.height + 1, batch.rows));
}
