#include "bind_op.hpp"
#include "tilework/ops/movement/indexed.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"

namespace tilework::python {
namespace {

/// A subscript, as a slice of every dimension and the shape that is left of it.
class Subscript {
public:
    Subscript(const Shape& shape, nb::handle key) : shape_(shape) {
        const nb::tuple items = nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
        size_t ellipses = 0;
        size_t consumed = 0;
        for (const nb::handle item : items) {
            ellipses += item.is(nb::ellipsis()) ? 1 : 0;
            consumed += item.is(nb::ellipsis()) || item.is_none() ? 0 : 1;
        }
        if (ellipses > 1 || consumed > shape.rank()) {
            throw nb::index_error(fmt::format("Too many slices or ellipses for a tensor of {}", shape).c_str());
        }
        for (const nb::handle item : items) {
            add(item, shape.rank() - consumed);
        }
        add(nb::ellipsis(), shape.rank() - begins.size());
    }

    Dims begins;
    Dims ends;
    Dims steps;
    Dims result;

private:
    void add(nb::handle item, size_t unnamed) {
        if (item.is_none()) {
            result.push_back(1);
        } else if (item.is(nb::ellipsis())) {
            for (size_t i = 0; i < unnamed; ++i) {
                result.push_back(size());
                cut(0, size(), 1);
            }
        } else if (nb::isinstance<nb::slice>(item)) {
            const auto [begin, end, step, length] = nb::borrow<nb::slice>(item).compute(size());
            CARD_REQUIRES(step > 0, "slice: the step must be positive, but is {} in dimension {} of {}", step,
                          begins.size(), shape_);
            result.push_back(static_cast<int64_t>(length));
            cut(begin, std::max(begin, end), step);
        } else {
            add_position(item);
        }
    }

    void add_position(nb::handle item) {
        int64_t position = 0;
        if (PyBool_Check(item.ptr()) || PyIndex_Check(item.ptr()) == 0 || !nb::try_cast(item, position)) {
            throw nb::type_error(
                fmt::format("a tensor takes integers, slices, None and one ellipsis as indices, but got a {}",
                            nb::inst_name(item).c_str())
                    .c_str());
        }
        if (position < -size() || position >= size()) {
            throw nb::index_error(
                fmt::format("Index {} is out of bounds for dimension {} of {}", position, begins.size(), shape_)
                    .c_str());
        }
        position += position < 0 ? size() : 0;
        cut(position, position + 1, 1);
    }

    int64_t size() const { return shape_[static_cast<int64_t>(begins.size())]; }

    void cut(int64_t begin, int64_t end, int64_t step) {
        begins.push_back(begin);
        ends.push_back(end);
        steps.push_back(step);
    }

    const Shape& shape_;
};

void bind_indexed_ops(nb::module_& module) {
    bind_op<Gather>(module);
    bind_op<Scatter>(module);
    module.def("scatter_add", &ttnn::scatter_add, "input"_a, "dim"_a, "index"_a, "src"_a, nb::kw_only(),
               optional_arg("memory_config"), optional_arg("sub_core_grids"), WithoutGil(),
               "A copy with each value of `src` added at its index along `dim`.");
    bind_op<TosaGather>(module);
    bind_op<TosaScatter>(module);
    bind_op<IndexFill>(module);
    bind_op<IndexedFill>(module);
    bind_op<Nonzero>(module);
}

}  // namespace

void bind_indexing(nb::module_& module) {
    bind_indexed_ops(module);
    auto tensor = tensor_class();
    tensor.def(
        "__getitem__",
        [](const Tensor& self, nb::handle key) {
            const Subscript subscript(self.logical_shape(), key);
            const Unlocked unlocked;
            return ttnn::reshape(ttnn::slice(self, subscript.begins, subscript.ends, subscript.steps),
                                 shape_of("slice", subscript.result));
        },
        nb::arg("key").none(), "The part that integers, slices and an ellipsis pick.");
}

const Family kIndexingFamily(bind_indexing);

}  // namespace tilework::python
