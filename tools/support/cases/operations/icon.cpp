// Templates with transparency, for which the image is first turned into another.
#include "cases/description.hpp"
#include "cases/templates.hpp"

namespace clpix::cases {
namespace {

constexpr Rect place{6, 3, 11, 9};

/// A cross, which is clear elsewhere and half clear at its ends.
double opacity_at(Point at) {
  if (at.x != 4 && at.y != 5) return 0;
  return at.x == 0 || at.y == 0 ? 0.5 : 1;
}

/// With one colour, or with that of the noise which it is drawn over.
Pixels icon_of(Element element, bool has_one_colour) {
  const Format format = make_format(element, Layout::rgba);
  const double white = reference::limits_of(format).high;
  Pixels icon = reference::noise({place.width, place.height}, format, 5, {0, white});
  for (int y = 0; y < icon.height(); ++y) {
    for (int x = 0; x < icon.width(); ++x) {
      for (int c = 0; c < 3 && has_one_colour; ++c)
        reference::set_sample(icon, {x, y}, c, c == 1 ? white : 0);
      const double opacity = opacity_at({x, y}) * white;
      reference::set_sample(icon, {x, y}, 3, white > 1 ? static_cast<int>(opacity) : opacity);
    }
  }
  return icon;
}

/// Dark noise with the icon drawn on it.
Pixels screen_with(const Pixels& icon, Size size, Layout layout) {
  const Format format = make_format(element_of(icon.format()), layout);
  const double white = reference::limits_of(format).high;
  Pixels screen = reference::noise(size, format, 6, {0, white > 1 ? (white + 1) / 8 : 0.125});
  for (int y = 0; y < icon.height(); ++y) {
    for (int x = 0; x < icon.width(); ++x) {
      const Point at{place.x + x, place.y + y};
      for (int c = 0; c < 3; ++c) {
        const double behind = reference::sample(screen, at, c);
        const double seen =
            behind + opacity_at({x, y}) * (reference::sample(icon, {x, y}, c) - behind);
        reference::set_sample(screen, at, c, white > 1 ? static_cast<int>(seen) : seen);
      }
    }
  }
  return screen;
}

Job find_icon(Fixture& fixture, bool has_one_colour) {
  const Case& job = fixture.job();
  if (channels_of(job.format) < 3 || job.size.width < place.x + place.width ||
      job.size.height < place.y + place.height) {
    throw Skipped("it needs a colour picture that holds the icon");
  }
  const Pixels icon = icon_of(element_of(job.format), has_one_colour);
  const Matcher matcher(fixture.queue(), icon, Method::ccoeff_normed);
  const Operand image = fixture.input(screen_with(icon, job.size, layout_of(job.format)));
  const auto hits = std::make_shared<std::vector<Match>>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *hits = matcher.find(queue, image.on_device() ? View{image.device} : image.host, {}, wait);
    return Event{};
  };
  const auto check = [=]() -> Verdict {
    const Match hit = hits->at(0);
    const bool is_right =
        hit.x == place.x && hit.y == place.y && hit.score >= (has_one_colour ? 0.98F : 1);
    return is_right ? std::string{} : "the hit is " + text_of(*hits);
  };
  return {run, check, 0, [=] { return text_of(*hits); }};
}

Job find_silhouette(Fixture& fixture) {
  return find_icon(fixture, true);
}

Case icon_case(Element element, bool has_one_colour, Layout layout, Size size,
               Memory memory = Memory::device) {
  const Format format = make_format(element, layout);
  return {(has_one_colour ? "a silhouette on " : "colours on ") + to_string(format),
          [=](Fixture& fixture) { return find_icon(fixture, has_one_colour); }, size, format,
          memory};
}

}  // namespace

void describe_icon(Description& icon) {
  Pin& pin = icon.pins.emplace_back(Pin{0x5abcecb0f963dbfb, {}});
  for (const Element element : {Element::u8, Element::u16, Element::s16, Element::f32}) {
    for (const bool has_one_colour : {false, true}) {
      pin.cases.push_back(icon_case(element, has_one_colour, Layout::rgba, pinned_size));
      if (element == Element::u8 || element == Element::f32)
        icon.tiny.push_back(icon_case(element, has_one_colour, Layout::rgba, {21, 13}));
    }
  }
  icon.typical.push_back(icon_case(Element::u8, false, Layout::rgba, typical_size));
  icon.typical.push_back(icon_case(Element::u8, true, Layout::rgb, typical_size, Memory::ordinary));
  icon.benchmark("templates", {"silhouette", find_silhouette, full_hd, Format::rgba8},
                 "an icon of one colour, by its alpha")
      .operation = "match";
}

}  // namespace clpix::cases
