// Films: searches of many frames, registration, and the bare upload of as many bytes.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "cases/description.hpp"
#include "cases/templates.hpp"

namespace clpix::cases {
namespace {

/// The case's picture holds the frames one below the other. They are square, if it is tall enough.
struct Reel {
  explicit Reel(Size whole, int rows = 0)
      : frame{whole.width, std::min(rows != 0 ? rows : whole.width, whole.height)},
        count(whole.height / frame.height) {}

  Rect part(int number) const { return {0, number * frame.height, frame.width, frame.height}; }
  View film(const Operand& all) const {
    View view = all.on_device() ? View{all.device.region(part(0))} : all.host.region(part(0));
    view.frames = count;
    return view;
  }

  Size frame;
  int count;
};

/// With `rows`, frames are so high. From a live source, each is a call of its own.
Prepare search(FindOptions options, int side, int rows = 0, bool is_live = false) {
  return [=](Fixture& fixture) -> Job {
    const Reel reel(fixture.job().size, rows);
    if (std::min(reel.frame.width, reel.frame.height) < side + 2)
      throw Skipped("the frames are too small");
    const Matcher matcher = matcher_of(fixture, patterns_of(fixture, {{{2, 1, side, side}}}),
                                       Method::ccoeff_normed, {});
    const Operand all = fixture.input();
    const auto hits = std::make_shared<std::vector<std::vector<Match>>>(reel.count);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      for (int i = 0; i < (is_live ? reel.count : 1); ++i) {
        Film film = is_live ? View{all.host.region(reel.part(i))} : reel.film(all);
        film.first_number = i;
        matcher.find_each(
            queue, film,
            [&](std::size_t frame, std::vector<Match> found) {
              hits->at(frame) = std::move(found);
            },
            options, wait);
      }
      return Event{};
    };
    const auto check = [=, &fixture]() -> Verdict {
      if (hits->front().at(0).x != 2 || hits->front()[0].y != 1)
        return "the first hit is " + text_of(hits->front());
      const std::string alone = text_of(matcher.find(
          fixture.queue(), fixture.picture().region(reel.part(reel.count - 1)), options));
      return text_of(hits->back()) == alone ? "" : text_of(hits->back()) + "; not " + alone;
    };
    return {run, check, 0, [=] { return text_of(hits->front()) + text_of(hits->back()); }};
  };
}

/// To two decimals, which all devices agree on.
std::string text_of(const Registration& found) {
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "%.2f %.2f %.2f %.2f %d", found.dx + 1e-3,
                found.dy + 1e-3, found.score, found.cover, static_cast<int>(found.status));
  return text.data();
}

Verdict check_shift(const Registration& found, Point shift) {
  const bool is_right =
      found.status == ShiftStatus::ok && std::hypot(found.dx - shift.x, found.dy - shift.y) < 0.2;
  return is_right ? "" : text_of(found) + ", for a shift of " + reference::describe(shift);
}

/// Frames that wander over a scene of noise.
Prepare drift(int search, PassBand band = {}) {
  return [=](Fixture& fixture) -> Job {
    const Reel reel(fixture.job().size);
    if (std::min(reel.frame.width, reel.frame.height) < 32)
      throw Skipped("the frames are too small");
    const Format format = fixture.job().format;
    const int reach = std::min(search - 1, reel.frame.height / 8);
    const Pixels scene =
        reference::noise({reel.frame.width + 2 * reach, reel.frame.height + 2 * reach}, format, 3);
    const auto shift_of = [=](int number) {
      return Point{(number * 7 + 2) % (2 * reach + 1) - reach,
                   (number * 3 + 1) % (2 * reach + 1) - reach};
    };
    const auto seen = [=](Point shift) {
      return scene.region({reach - shift.x, reach - shift.y, reel.frame.width, reel.frame.height});
    };
    const Pixels frames{fixture.job().size, format};
    for (int i = 0; i < reel.count; ++i)
      reference::paste(seen(shift_of(i)), frames, {0, reel.part(i).y});
    const Operand all = fixture.input(frames), first = fixture.input(seen({}));
    const View still = first.on_device() ? View{first.device} : first.host;
    const auto found = std::make_shared<std::vector<Registration>>(reel.count);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      register_each(
          queue, still, reel.film(all),
          [&](std::size_t frame, Registration one) { found->at(frame) = one; }, {{}, search, band},
          wait);
      return Event{};
    };
    const auto check = [=] {
      Verdict verdict;
      for (int i = 0; i < reel.count && verdict.fault.empty(); ++i)
        verdict = check_shift(found->at(i), shift_of(i));
      return verdict;
    };
    return {run, check, 0, [=] { return text_of(found->back()); }};
  };
}

/// Two tiles that overlap by a third, each with a hole.
Job stitch(Fixture& fixture) {
  const Size size = fixture.job().size;
  if (std::min(size.width, size.height) < 96) throw Skipped("the tiles are too small");
  const Point shift{-2 * size.width / 3, -5};
  const Pixels scene =
      reference::noise({size.width - shift.x, size.height - shift.y}, fixture.job().format, 4);
  const Pixels mask{size, Format::gray8};
  reference::fill(mask, 1);
  reference::fill(
      mask.region({size.width / 8, size.height / 8, 3 * size.width / 4, size.height / 8}), 0);
  const auto tile = [&](Point corner) {
    const Operand pixels =
                      fixture.input(scene.region({corner.x, corner.y, size.width, size.height})),
                  selection = fixture.input(mask);
    return pixels.on_device() ? View{pixels.device, selection.device}
                              : View{pixels.host, selection.host};
  };
  const View first = tile({}), second = tile({-shift.x, -shift.y});
  const auto found = std::make_shared<Registration>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *found = register_pair(queue, first, second, {}, wait);
    return Event{};
  };
  return {run, [=] { return check_shift(*found, shift); }, 0, [=] { return text_of(*found); }};
}

Job bare_upload(Fixture& fixture) {
  const Operand in = fixture.input();
  if (in.on_device()) throw Skipped("it needs a picture on the host");
  const Image copy{fixture.queue().runtime(), fixture.job().size, fixture.job().format};
  const auto check = [=, &fixture] {
    const Rect last{0, copy.height() - 1, copy.width(), 1};
    const Pixels row{{last.width, 1}, copy.format()};
    download(fixture.queue(), copy.region(last), row).wait();
    return reference::difference(row, fixture.picture().region(last));
  };
  return {
      [=](const Queue& queue, const WaitList& wait) { return upload(queue, in.host, copy, wait); },
      check};
}

}  // namespace

void describe_film(Description& film) {
  film.rank = 11;
  FindOptions several{2, {}, 0.25, true};
  film.tiny.emplace_back("two hits in each", search(several, 4), Size{20, 60}, Format::gray8);
  film.tiny.emplace_back("drift", drift(3, {1.25, 2}), Size{40, 40}, Format::gray16);

  several.refine = true;
  film.typical.emplace_back("refined hits", search(several, 6), Size{24, 72}, Format::gray32f,
                            Memory::ordinary);
  film.typical.emplace_back("drift", drift(4), Size{64, 128}, Format::gray8);

  film.pins.push_back({0x7032175c3edebf05,
                       {{"best hits", search({}, 8), {40, 200}, Format::bgr8},
                        {"tiles", stitch, {203, 120}, Format::gray16}}});

  const auto add = [&](const char* name, const Prepare& work, Size size, Format format,
                       const char* summary) {
    film.benchmark("films", {name, work, size, format, Memory::ordinary}, summary).operation =
        "match";
    film.benchmark("films",
                   {std::string(name) + "-upload", bare_upload, size, format, Memory::ordinary},
                   "only its upload")
        .operation = "transfer";
  };
  add("film-drift", drift(32), {512, 512 * 1000}, Format::gray16,
      "register_each of 1,000 frames, search 32");
  add("film-beads", search({}, 32), {128, 128 * 10'000}, Format::gray8,
      "the best hit in each of 10,000 frames");
  add("film-stream", search({}, 64, 1080, true), {1920, 1080 * 50}, Format::bgr8,
      "the best hit in 50 frames, a call for each");
  film.vary("film-stream", "films", "film-colour", "the same frames in one call").prepare =
      search({}, 64, 1080);
  film.benchmark("films", {"register-tiles", stitch, {1024, 1024}, Format::gray8},
                 "two masked tiles, at any shift")
      .operation = "register";
}

}  // namespace clpix::cases
