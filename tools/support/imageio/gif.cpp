// GIF, through giflib: the first frame, as a viewer shows it.
#include <gif_lib.h>

#include <algorithm>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/colour.hpp"

namespace clpix::tools {
namespace {

class GifReader {
 public:
  explicit GifReader(Source& source) : source_(source) {
    int error = 0;
    gif_.reset(DGifOpen(this, supply, &error));
    if (!gif_) fail(error);
  }

  Decoded read() {
    if (!next_frame()) source_.fail("it holds no picture");
    Decoded result{read_frame(), control_.TransparentColor != NO_TRANSPARENT_COLOR};
    if (next_frame()) source_.note("is animated: clpix ignores its later frames");
    while (skip_frame()) continue;  // To see whether the file is whole.
    return result;
  }

 private:
  struct Closer {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  static int supply(GifFileType* gif, GifByteType* data, int count) {
    auto& self = *static_cast<GifReader*>(gif->UserData);
    const auto got = static_cast<int>(self.source_.read_some(data, count));
    self.cut_off_ = self.cut_off_ || got < count;
    return got;
  }

  [[noreturn]] void fail(int error) const {
    if (cut_off_) source_.cut_off();
    const char* message = GifErrorString(error);
    source_.damaged(message != nullptr ? message : "giflib gave no reason");
  }
  void check(int status) const {
    if (status == GIF_ERROR) fail(gif_->Error);
  }

  /// Reads up to the pixels of the next frame, if there is one.
  bool next_frame() {
    in_frame_ = false;
    while (source_.remaining() > 0) {  // Some writers leave out the closing byte.
      GifRecordType record = UNDEFINED_RECORD_TYPE;
      check(DGifGetRecordType(gif_.get(), &record));
      if (record == TERMINATE_RECORD_TYPE) return false;
      if (record == IMAGE_DESC_RECORD_TYPE) {
        check(DGifGetImageDesc(gif_.get()));
        return in_frame_ = true;
      }
      int kind = 0;
      GifByteType* block = nullptr;
      check(DGifGetExtension(gif_.get(), &kind, &block));
      if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
        DGifExtensionToGCB(block[0], block + 1, &control_);
      while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
    }
    if (gif_->ImageCount == 0) source_.cut_off();
    return false;
  }

  bool skip_frame() {
    if (!in_frame_) return false;
    int code_bits = 0;
    GifByteType* block = nullptr;
    check(DGifGetCode(gif_.get(), &code_bits, &block));
    while (block != nullptr) check(DGifGetCodeNext(gif_.get(), &block));
    return next_frame();
  }

  Raster read_frame() {
    const GifImageDesc& frame = gif_->Image;
    source_.checked_size(frame.Width, frame.Height);
    const Size size = source_.checked_size(std::max(gif_->SWidth, frame.Left + frame.Width),
                                           std::max(gif_->SHeight, frame.Top + frame.Height));
    Palette colours = palette();
    Raster indices(size, Format::gray16);  // The background may be a 257th colour.
    if (size != Size{frame.Width, frame.Height})
      std::fill_n(indices.data<std::uint16_t>(), indices.pixel_count(), add_background(colours));

    std::vector<GifPixelType> row(frame.Width);
    struct Pass {
      int first, step;
    };
    using Passes = std::vector<Pass>;
    for (const Pass pass :
         frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
      for (int y = pass.first; y < frame.Height; y += pass.step) {
        check(DGifGetLine(gif_.get(), row.data(), frame.Width));
        std::copy(row.begin(), row.end(), indices.row<std::uint16_t>(frame.Top + y) + frame.Left);
      }
    }
    return apply_palette(source_, indices, colours);
  }

  /// Returns the index of what shows around the frame. The file's background is a colour of the
  /// global palette, whichever the frame has.
  int add_background(Palette& palette) const {
    if (palette.has_alpha) return control_.TransparentColor;
    const ColorMapObject* global = gif_->SColorMap;
    const int index = gif_->SBackGroundColor;
    const GifColorType colour =
        global != nullptr && index < global->ColorCount ? global->Colors[index] : GifColorType{};
    palette.colours.push_back({colour.Red, colour.Green, colour.Blue, 255});
    return static_cast<int>(palette.colours.size()) - 1;
  }

  Palette palette() const {
    const ColorMapObject* map = gif_->Image.ColorMap ? gif_->Image.ColorMap : gif_->SColorMap;
    if (map == nullptr) source_.damaged("it has no palette");
    Palette result;
    std::for_each_n(map->Colors, map->ColorCount, [&](const GifColorType& colour) {
      result.colours.push_back({colour.Red, colour.Green, colour.Blue, 255});
    });
    // Viewers show black where the background or the transparent index is beyond the palette.
    const int transparent = control_.TransparentColor;
    result.colours.resize(std::max({map->ColorCount, transparent + 1, gif_->SBackGroundColor + 1}),
                          {0, 0, 0, 255});
    result.has_alpha = transparent != NO_TRANSPARENT_COLOR;
    if (result.has_alpha) result.colours[transparent][3] = 0;
    return result;
  }

  Source& source_;
  bool cut_off_ = false;
  bool in_frame_ = false;
  GraphicsControlBlock control_{DISPOSAL_UNSPECIFIED, false, 0, NO_TRANSPARENT_COLOR};
  std::unique_ptr<GifFileType, Closer> gif_;
};

}  // namespace

Decoded read_gif(Source& source) {
  return GifReader(source).read();
}

}  // namespace clpix::tools
