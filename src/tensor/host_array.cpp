#include "tilework/tensor/host_array.hpp"

#include <numeric>

#include <cmath>
#include <cstring>

#include "tilework/format/float16.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/tensor/copy.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

struct Flag {
    uint8_t byte;

    explicit operator double() const { return byte != 0 ? 1 : 0; }
};

/// Calls `visit` with a value of the C++ type that stores an element.
template <class Visit>
auto with_type(Element element, Visit visit) {
    switch (element) {
        case Element::Bool: return visit(Flag{});
        case Element::UInt8: return visit(uint8_t{});
        case Element::Int8: return visit(int8_t{});
        case Element::UInt16: return visit(uint16_t{});
        case Element::Int16: return visit(int16_t{});
        case Element::UInt32: return visit(uint32_t{});
        case Element::Int32: return visit(int32_t{});
        case Element::UInt64: return visit(uint64_t{});
        case Element::Int64: return visit(int64_t{});
        case Element::Float16: return visit(float16{});
        case Element::Bfloat16: return visit(bfloat16{});
        case Element::Float32: return visit(float{});
        case Element::Float64: break;
    }
    return visit(double{});
}

int64_t bytes_of(Element element) {
    return with_type(element, [](auto value) { return static_cast<int64_t>(sizeof(value)); });
}

/// The format whose codec reads this element as a lane of `dtype` with no check, if there is one.
std::optional<DataFormat> direct_format(Element element, DataType dtype) {
    if (is_floating_point(dtype) && (element == Element::Float32 || element == Element::Bfloat16)) {
        return element == Element::Float32 ? DataFormat::Float32 : DataFormat::Float16_b;
    }
    return element == natural_element(dtype) ? std::optional(datatype_to_dataformat_converter(dtype)) : std::nullopt;
}

template <class T>
void convert_run(std::string_view op, const std::byte* from, int64_t step, size_t count, DataType dtype, Lane* to) {
    const auto [lowest, highest] = value_range(dtype);
    const bool to_float = is_floating_point(dtype);
    // An unsigned dtype takes the bits of a negative integer of its own width, as upstream's does.
    const double least = std::is_integral_v<T> && lowest == 0 ? -(highest + 1) / 2 : lowest;
    for (size_t i = 0; i < count; ++i) {
        T stored;
        std::memcpy(&stored, from + static_cast<int64_t>(i) * step, sizeof(T));
        const auto value = static_cast<double>(stored);
        const bool fits = to_float ? !std::isinf(static_cast<float>(value)) || std::isinf(value)
                                   : value > least - 1 && value < highest + 1;
        if (!fits) {
            refuse_value(op, value, dtype);
        }
        const double wrapped = value <= -1 && lowest == 0 ? value + highest + 1 : value;
        to[i] =
            to_float ? static_cast<float>(value) : lane_from_bits(static_cast<uint32_t>(static_cast<int64_t>(wrapped)));
    }
}

/// Where a block of an array starts, and the bytes between its rows and columns.
struct ArrayBlock {
    int64_t start = 0;
    int64_t row_step = 0;
    int64_t col_step = 0;
};

ArrayBlock locate(const HostArray& array, const Block& block) {
    const auto rank = static_cast<int>(array.shape.rank());
    const int64_t size = bytes_of(array.element);
    ArrayBlock found{0, rank >= 2 ? array.strides[rank - 2] * size : 0,
                     rank >= 1 ? array.strides[rank - 1] * size : size};
    const Index position = matrix_position(array.shape, block.matrix);
    for (int axis = 0; axis < rank - 2; ++axis) {
        found.start += position[axis] * array.strides[axis] * size;
    }
    found.start += block.row * found.row_step + block.col * found.col_step;
    return found;
}

void load_block(std::string_view op, const HostArray& array, DataType dtype, const Block& block, Lane* lanes,
                size_t stride) {
    const ArrayBlock at = locate(array, block);
    const std::optional<DataFormat> format = direct_format(array.element, dtype);
    const Codec* direct = format && at.col_step == bytes_of(array.element) ? &codec_of(*format) : nullptr;
    for (uint32_t row = 0; row < block.rows; ++row, lanes += stride) {
        const std::byte* from = static_cast<const std::byte*>(array.data) + at.start + row * at.row_step;
        if (direct != nullptr) {
            direct->unpack_run(from, block.cols, lanes, from + block.cols * at.col_step);
        } else {
            with_type(array.element,
                      [&]<class T>(T) { convert_run<T>(op, from, at.col_step, block.cols, dtype, lanes); });
        }
    }
}

}  // namespace

HostArray HostArray::dense(const void* data, Element element, const Shape& shape) {
    HostArray array{data, element, shape, {}};
    uint64_t stride = 1;
    for (size_t axis = shape.rank(); axis-- > 0; stride *= shape.view()[axis]) {
        array.strides[axis] = static_cast<int64_t>(stride);
    }
    return array;
}

HostArray HostArray::part(const Index& start, const Shape& size) const {
    const int64_t skipped =
        std::inner_product(start.begin(), start.begin() + shape.rank(), strides.begin(), int64_t{0});
    return {static_cast<const std::byte*>(data) + skipped * bytes_of(element), element, size, strides, has_values};
}

Element natural_element(DataType dtype) {
    switch (dtype) {
        case DataType::BFLOAT16: return Element::Bfloat16;
        case DataType::UINT32: return Element::UInt32;
        case DataType::UINT16: return Element::UInt16;
        case DataType::UINT8: return Element::UInt8;
        case DataType::INT8: return Element::Int8;
        case DataType::INT32: return Element::Int32;
        default: return Element::Float32;
    }
}

void write_array(std::string_view op, const HostArray& array, const Tensor& tensor, Scalar pad_value) {
    CARD_REQUIRES(array.shape == tensor.logical_shape(), "{}: the values are {} but the tensor is {}", op, array.shape,
                  tensor.logical_shape());
    const DataType dtype = tensor.dtype();
    const Lane pad = padding_lane(op, pad_value, dtype).value_or(0);
    if (!array.has_values && tensor.device() == nullptr) {
        return;  // it is zero already, and takes no memory until it is written
    }
    // Rounding would change the bits of a NaN, in which a precomputed sampling grid keeps negative coordinates.
    const bool is_copied = dtype == DataType::BFLOAT16 && array.element == Element::Bfloat16;
    access_pages(op, tensor, Access::Write, [&](const Pages& pages, uint32_t /*shard*/) {
        produce_padded(is_copied ? pages.copying_from(pages) : pages, false, pad,
                       [&](const Block& block, Lane* lanes, size_t stride) {
                           load_block(op, array, dtype, block, lanes, stride);
                       });
    });
}

void read_array(std::string_view op, const Tensor& tensor, void* data, Element element, bool with_padding) {
    CARD_REQUIRES(
        tensor.shard_count() == 1,
        "{}: Can't convert a tensor distributed on {} chips to a single row-major tensor. Supply a mesh composer, "
        "or read the tensors that get_device_tensors gives",
        op, tensor.shard_count());
    const std::optional<DataFormat> format = direct_format(element, tensor.dtype());
    CARD_REQUIRES(format && (element != Element::Bfloat16 || tensor.dtype() == DataType::BFLOAT16),
                  "{}: the element type asked for does not match the tensor's {}", op, tensor.dtype());
    const Codec& codec = copying_codec_of(*format);
    access_pages(op, tensor, Access::Read, [&](const Pages& logical, uint32_t /*shard*/) {
        const Pages pages = with_padding ? logical.with_padding() : logical;
        const HostArray array = HostArray::dense(data, element, pages.shape());
        const auto grid = BlockGrid::of_about(kBlockLanes, pages.shape(), pages.tiled());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            pages.read(block, lanes, grid.stride());
            const ArrayBlock at = locate(array, block);
            for (uint32_t row = 0; row < block.rows; ++row) {
                std::byte* to = static_cast<std::byte*>(data) + at.start + row * at.row_step;
                codec.pack_run(to, block.cols, lanes + row * grid.stride(), to + block.cols * at.col_step);
            }
        });
    });
}

}  // namespace tilework
