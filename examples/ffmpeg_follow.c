// Follows a part through a video whose frames FFmpeg holds on an OpenCL device.
//
//   ffmpeg_follow VIDEO X Y WIDTH HEIGHT [PLATFORM.DEVICE]
//
// The part is that rectangle of the first frame. For each frame, this prints its number, the part's
// corner and the score. clpix reads the luma planes where they lie, so nothing is downloaded.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <clpix/clpix.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/hwcontext_opencl.h>
#include <stdio.h>
#include <stdlib.h>

enum { REACH = 48 };  // The pixels that the part may move from one frame to the next.

typedef struct {
  AVBufferRef* device;
  AVBufferRef* frames;
  cl_command_queue queue;
  clpix_runtime* runtime;
  clpix_matcher* matcher;
  clpix_rect part;  // Where it was last seen.
  int frame_count;
} Follower;

static void fail(const char* action, const char* cause) {
  fprintf(stderr, "%s: %s\n", action, cause);
  exit(1);
}

static int check_ffmpeg(int result, const char* action) {
  if (result < 0) fail(action, av_err2str(result));
  return result;
}

static void check_clpix(clpix_status status) {
  if (status != CLPIX_SUCCESS) fail("clpix", clpix_error_message());
}

// FFmpeg's OpenCL frames lack the planar formats of 10 bits, which lie in memory as those of 16 do.
static int format_for_opencl(int decoded) {
  switch (decoded) {
    case AV_PIX_FMT_YUV420P10: return AV_PIX_FMT_YUV420P16;
    case AV_PIX_FMT_YUV422P10: return AV_PIX_FMT_YUV422P16;
    case AV_PIX_FMT_YUV444P10: return AV_PIX_FMT_YUV444P16;
    default: return decoded;
  }
}

// FFmpeg makes the context and the frames. It takes a queue for their transfers, which clpix
// shares.
static void open_frames(Follower* follower, const char* device_name, const AVFrame* model) {
  check_ffmpeg(
      av_hwdevice_ctx_create(&follower->device, AV_HWDEVICE_TYPE_OPENCL, device_name, NULL, 0),
      "opening the OpenCL device");
  const AVOpenCLDeviceContext* opencl = ((AVHWDeviceContext*)follower->device->data)->hwctx;
  follower->queue = clCreateCommandQueue(opencl->context, opencl->device_id, 0, NULL);
  follower->frames = av_hwframe_ctx_alloc(follower->device);
  if (!follower->queue || !follower->frames) fail("making the frames", "out of resources");

  AVHWFramesContext* frames = (AVHWFramesContext*)follower->frames->data;
  frames->format = AV_PIX_FMT_OPENCL;
  frames->sw_format = model->format;
  frames->width = model->width;
  frames->height = model->height;
  ((AVOpenCLFramesContext*)frames->hwctx)->command_queue = follower->queue;
  check_ffmpeg(av_hwframe_ctx_init(follower->frames), "making the frames");

  check_clpix(clpix_runtime_create(opencl->context, opencl->device_id, NULL, &follower->runtime));
}

// `frame` is on the device. Its first plane is an image object, of 8 or 16 bits.
static void follow(Follower* follower, const AVFrame* frame) {
  clpix_rect* part = &follower->part;
  clpix_image luma = {.memory = (cl_mem)frame->data[0], .region = *part};
  if (!follower->matcher) {
    check_clpix(clpix_matcher_create(follower->runtime, follower->queue, &luma, 1,
                                     CLPIX_CCOEFF_NORMED, NULL, &follower->matcher, 0, NULL));
  }

  // A region that keeps its size lets the matcher keep its plan.
  clpix_rect* near = &luma.region;
  near->width = FFMIN(part->width + 2 * REACH, frame->width);
  near->height = FFMIN(part->height + 2 * REACH, frame->height);
  near->x = av_clip(part->x - REACH, 0, frame->width - near->width);
  near->y = av_clip(part->y - REACH, 0, frame->height - near->height);

  clpix_find_options options;
  check_clpix(clpix_find_options_init(&options, sizeof options));
  options.refine = 1;
  clpix_match hit;
  size_t count;
  check_clpix(clpix_matcher_find(follower->matcher, follower->queue, &luma, &options, &hit, 1,
                                 &count, 0, NULL));
  if (count == 0) fail("following", "no window has a score");
  part->x = near->x + hit.x;
  part->y = near->y + hit.y;
  printf("%d %.3f %.3f %.4f\n", follower->frame_count++, near->x + hit.subpixel_x,
         near->y + hit.subpixel_y, hit.score);
}

// A null packet drains the decoder. A hardware decoder's frames would be mapped, and not sent.
static void decode(Follower* follower, const char* device_name, AVCodecContext* decoder,
                   const AVPacket* packet) {
  check_ffmpeg(avcodec_send_packet(decoder, packet), "decoding");
  AVFrame *decoded = av_frame_alloc(), *on_device = av_frame_alloc();
  if (!decoded || !on_device) fail("decoding", "out of memory");
  int result;
  while ((result = avcodec_receive_frame(decoder, decoded)) >= 0) {
    decoded->format = format_for_opencl(decoded->format);
    if (!follower->frames) open_frames(follower, device_name, decoded);
    check_ffmpeg(av_hwframe_get_buffer(follower->frames, on_device, 0), "taking a frame");
    check_ffmpeg(av_hwframe_transfer_data(on_device, decoded, 0), "sending a frame");
    follow(follower, on_device);
    av_frame_unref(on_device);
  }
  if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) check_ffmpeg(result, "decoding");
  av_frame_free(&decoded);
  av_frame_free(&on_device);
}

int main(int argc, char** argv) {
  if (argc != 6 && argc != 7)
    fail("usage", "ffmpeg_follow VIDEO X Y WIDTH HEIGHT [PLATFORM.DEVICE]");
  const char* device_name = argc == 7 ? argv[6] : NULL;  // FFmpeg needs one if there are several.
  Follower follower = {.part = {atoi(argv[2]), atoi(argv[3]), atoi(argv[4]), atoi(argv[5])}};

  AVFormatContext* video = NULL;
  check_ffmpeg(avformat_open_input(&video, argv[1], NULL, NULL), argv[1]);
  check_ffmpeg(avformat_find_stream_info(video, NULL), argv[1]);
  const AVCodec* codec = NULL;
  const int stream =
      check_ffmpeg(av_find_best_stream(video, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0), argv[1]);
  AVCodecContext* decoder = avcodec_alloc_context3(codec);
  AVPacket* packet = av_packet_alloc();
  if (!decoder || !packet) fail("decoding", "out of memory");
  check_ffmpeg(avcodec_parameters_to_context(decoder, video->streams[stream]->codecpar),
               "decoding");
  check_ffmpeg(avcodec_open2(decoder, codec, NULL), "decoding");

  int result;
  while ((result = av_read_frame(video, packet)) >= 0) {
    if (packet->stream_index == stream) decode(&follower, device_name, decoder, packet);
    av_packet_unref(packet);
  }
  if (result != AVERROR_EOF) check_ffmpeg(result, argv[1]);
  decode(&follower, device_name, decoder, NULL);

  clpix_matcher_destroy(follower.matcher);
  clpix_runtime_destroy(follower.runtime);
  av_buffer_unref(&follower.frames);
  if (follower.queue) clReleaseCommandQueue(follower.queue);
  av_buffer_unref(&follower.device);
  av_packet_free(&packet);
  avcodec_free_context(&decoder);
  avformat_close_input(&video);
  return 0;
}
