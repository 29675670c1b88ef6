#pragma once

// DPRINT, as a stream and as a call with a format.

#include <cstdint>
#include <type_traits>

#include "tilework/api/kernel/formats.h"
#include "tilework/tensix/abi.h"

/// Says, once in a process, how to turn printing on if nothing has.
TW_CALL void tw_print_is_off();

struct ENDL {};
struct HEX {};
struct DEC {};
struct OCT {};
struct FIXED {};
struct DEFAULTFLOAT {};
struct SETW {
    constexpr SETW(uint32_t columns, bool stays = true) : width(columns), sticky(stays) {}
    uint32_t width;
    bool sticky;
};
struct SETPRECISION {
    uint32_t digits;
};
struct BF16 {
    constexpr BF16(uint16_t stored) : bits(stored) {}
    uint16_t bits;
};
using bf16_t = BF16;
constexpr float F32(float value) { return value; }
constexpr uint32_t U32(uint32_t value) { return value; }
#define CTSTR(text) (text)

struct SliceRange {
    uint8_t h0;
    uint8_t h1;
    uint8_t hs;
    uint8_t w0;
    uint8_t w1;
    uint8_t ws;

    static constexpr SliceRange hw0_32_16() { return {0, 32, 16, 0, 32, 16}; }
    static constexpr SliceRange hw0_32_8() { return {0, 32, 8, 0, 32, 8}; }
    static constexpr SliceRange hw0_32_4() { return {0, 32, 4, 0, 32, 4}; }
    static constexpr SliceRange h0_w0_32() { return {0, 1, 1, 0, 32, 1}; }
    static constexpr SliceRange h0_32_w0() { return {0, 32, 1, 0, 1, 1}; }
    static constexpr SliceRange h0_32_w1() { return {0, 32, 1, 1, 2, 1}; }
    static constexpr SliceRange hw041() { return {0, 4, 1, 0, 4, 1}; }
};

enum TileSliceBuffer : uint8_t { TSLICE_INPUT_CB, TSLICE_OUTPUT_CB };
enum TileSliceCursor : uint8_t { TSLICE_RD_PTR, TSLICE_WR_PTR };

/// Part of a tile in a circular buffer. If not `untilize`, rows and columns count through the tile as it is stored.
struct TileSlice {
    TileSlice(uint32_t buffer, uint32_t index, const SliceRange& part, bool row_a_line = true, bool untilize = true)
        : TileSlice(buffer, index, part, TSLICE_INPUT_CB, TSLICE_RD_PTR, row_a_line, untilize) {}
    TileSlice(uint32_t buffer, uint32_t index, const SliceRange& part, TileSliceBuffer /*role*/, TileSliceCursor from,
              bool row_a_line = true, bool untilize = true)
        : cb(buffer), tile(index), range(part), cursor(from), ends_rows(row_a_line), untilized(untilize) {}

    uint32_t cb;
    uint32_t tile;
    SliceRange range;
    TileSliceCursor cursor;
    bool ends_rows;
    bool untilized;
};
#define TSLICE(...) TileSlice(__VA_ARGS__)

namespace tilework {

enum class PrintSource : uint8_t { Data0, Data1, Compute };
constexpr PrintSource print_source();

/// The stream's settings, which last from one statement to the next.
struct PrintStyle {
    uint32_t width = 0;
    bool width_stays = true;
    uint32_t precision = 6;
    char base = 'd';
    char notation = 'g';
    bool was_found_off = false;
};
inline PrintStyle print_style;

class Printer {
public:
    template <class T>
    const Printer& operator<<(const T& value) const {
        if (is_on()) {
            stream(value);
        }
        return *this;
    }

    template <class... Args>
    void operator()(const char* format, const Args&... args) const {
        for (uint32_t next = 0; is_on() && *format != '\0'; ++format) {
            if (*format != '{' || format[1] == '{') {
                tw_print_text(format, 1);
                format += (*format == '{' || *format == '}') && format[1] == *format ? 1 : 0;
                continue;
            }
            uint32_t wanted = format[1] >= '0' && format[1] <= '9' ? *++format - '0' : next++;
            char field[32] = "{";
            for (uint32_t length = 1; *format != '}' && format[1] != '\0' && length + 1 < sizeof(field); ++length) {
                field[length] = *++format;
            }
            if (wanted >= sizeof...(args)) {
                tw_fail("DPRINT's format has more fields than there are values");
            }
            ((wanted-- == 0 ? put(field, args) : void()), ...);
        }
    }

private:
    TW_INLINE static bool is_on() {
        if (tw_processor()->prints == 0 && !print_style.was_found_off) {
            print_style.was_found_off = true;
            tw_print_is_off();
        }
        return tw_processor()->prints != 0;
    }

    static void put_text(const char* text) { tw_print_text(text, static_cast<uint32_t>(__builtin_strlen(text))); }

    template <class T>
    static void put(const char* field, const T& value) {
        using Plain = std::remove_cv_t<T>;
        if constexpr (std::is_convertible_v<const T&, const char*>) {
            put_text(value);
        } else if constexpr (std::is_same_v<Plain, char>) {
            const char letter = value;
            tw_print_text(&letter, 1);
        } else if constexpr (std::is_same_v<Plain, BF16>) {
            tw_print_float(field, __builtin_bit_cast(float, uint32_t{value.bits} << 16));
        } else if constexpr (std::is_same_v<Plain, TileSlice>) {
            put_slice(field, value);
        } else if constexpr (std::is_floating_point_v<T>) {
            tw_print_float(field, value);
        } else if constexpr (std::is_pointer_v<T>) {
            tw_print_integer("{:#x}", reinterpret_cast<intptr_t>(value), 1);
        } else {
            tw_print_integer(field, static_cast<int64_t>(value), std::is_unsigned_v<T>);
        }
    }

    static void put_slice(const char* field, const TileSlice& slice) {
        const TwCbCursors& cursors = tw_processor()->cbs[slice.cb % TW_MOST_CBS];
        const uint32_t cursor = slice.cursor == TSLICE_RD_PTR ? cursors.fifo_rd_ptr : cursors.fifo_wr_ptr;
        const uint32_t tile = (cursor + slice.tile * cursors.fifo_page_size)
                              << (print_source() == PrintSource::Compute ? 4 : 0);
        const SliceRange& range = slice.range;
        if (range.hs == 0 || range.ws == 0 || cursors.fifo_size == 0) {
            tw_fail("TSLICE needs steps above zero, and a circular buffer that exists on this core");
        }
        for (uint32_t row = range.h0; row < range.h1; row += range.hs) {
            for (uint32_t col = range.w0; col < range.w1; col += range.ws) {
                const uint32_t stored = row * 32 + col;
                put_text(col == range.w0 ? "" : " ");
                tw_print_float(field, tw_tile_value(tile, static_cast<uint32_t>(get_dataformat(slice.cb)),
                                                    slice.untilized ? row : stored / 512 * 16 + stored % 256 / 16,
                                                    slice.untilized ? col : stored / 256 % 2 * 16 + stored % 16));
            }
            put_text(slice.ends_rows ? "\n" : " ");
        }
    }

    static void stream(ENDL) { put_text("\n"); }
    static void stream(HEX) { print_style.base = 'x'; }
    static void stream(DEC) { print_style.base = 'd'; }
    static void stream(OCT) { print_style.base = 'o'; }
    static void stream(FIXED) { print_style.notation = 'f'; }
    static void stream(DEFAULTFLOAT) { print_style.notation = 'g'; }
    static void stream(SETPRECISION precision) { print_style.precision = precision.digits; }
    static void stream(SETW width) {
        print_style.width = width.width;
        print_style.width_stays = width.sticky;
    }

    template <class T>
    static void stream(const T& value) {
        char field[12] = "{:";
        char* end = field + 2;
        const auto add_number = [&](uint32_t number) {
            if (number >= 10) {
                *end++ = static_cast<char>('0' + number / 10 % 10);
            }
            *end++ = static_cast<char>('0' + number % 10);
        };
        if (print_style.width != 0) {
            add_number(print_style.width);
        }
        if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, BF16> || std::is_same_v<T, TileSlice>) {
            *end++ = '.';
            add_number(print_style.precision);
            *end++ = print_style.notation;
        } else {
            *end++ = print_style.base;
        }
        *end = '}';
        put(field, value);
        print_style.width = print_style.width_stays ? print_style.width : 0;
    }
};

inline constexpr Printer kPrinter;

}  // namespace tilework

#define DPRINT ::tilework::kPrinter
#define DEVICE_PRINT DPRINT

namespace tilework {

/// `DPRINT_X(first, ...)` holds either statements, or a format and its values. `PrintFormat(), ({ first; }),
/// EndOfStatements()` runs the statements, or else gives the format.
struct PrintFormat {
    const char* text = nullptr;

    PrintFormat operator,(const char* format) const { return {format}; }
};
struct EndOfStatements {
    friend PrintFormat operator,(PrintFormat format, EndOfStatements) { return format; }
};

template <class First, class... Values>
void print_if_format(const First& first, const Values&... values) {
    if constexpr (std::is_same_v<First, PrintFormat>) {
        Printer()(first.text, values...);
    }
}

}  // namespace tilework

#define TILEWORK_PRINT_ON(source, first, ...)                                                                        \
    do {                                                                                                             \
        if (::tilework::print_source() == ::tilework::PrintSource::source) {                                         \
            ::tilework::print_if_format(                                                                             \
                (::tilework::PrintFormat(), ({ first; }), ::tilework::EndOfStatements())__VA_OPT__(, ) __VA_ARGS__); \
        }                                                                                                            \
    } while (0)
#define DPRINT_DATA0(...) TILEWORK_PRINT_ON(Data0, __VA_ARGS__)
#define DPRINT_DATA1(...) TILEWORK_PRINT_ON(Data1, __VA_ARGS__)
#define DPRINT_UNPACK(...) TILEWORK_PRINT_ON(Compute, __VA_ARGS__)
#define DPRINT_MATH DPRINT_UNPACK
#define DPRINT_PACK DPRINT_UNPACK
#define DEVICE_PRINT_DATA0 DPRINT_DATA0
#define DEVICE_PRINT_DATA1 DPRINT_DATA1
#define DEVICE_PRINT_UNPACK DPRINT_UNPACK
#define DEVICE_PRINT_MATH DPRINT_UNPACK
#define DEVICE_PRINT_PACK DPRINT_UNPACK
