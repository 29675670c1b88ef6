#pragma once

// Built-in ops are declared apart from `ttnn`, which only nominates them. So what a program declares there under the
// same name, such as its own build of an op, hides ours and does not clash with it. None of these has namespaces inside
// it, which `using namespace ttnn` would make ambiguous with ttnn's.

#pragma GCC visibility push(default)

namespace ttnn {}

namespace ttnn_builtin {
using namespace ttnn;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILEWORK_SHOW(builtin, upstream)   \
    namespace ttnn_builtin::builtin {}     \
    namespace upstream {                   \
    using namespace ttnn_builtin::builtin; \
    }
// NOLINTEND(bugprone-macro-parentheses)
TILEWORK_SHOW(ops, ttnn)
TILEWORK_SHOW(experimental, ttnn::experimental)
TILEWORK_SHOW(transformer, ttnn::transformer)
TILEWORK_SHOW(tosa, ttnn::tosa)
TILEWORK_SHOW(matmul_configs, ttnn::operations::matmul)
TILEWORK_SHOW(attention_configs, ttnn::operations::transformer)
TILEWORK_SHOW(unary_types, ttnn::operations::unary)
TILEWORK_SHOW(loss_types, ttnn::operations::loss)
TILEWORK_SHOW(softmax_backward_types, ttnn::operations::moreh::moreh_softmax_backward)
#undef TILEWORK_SHOW

#pragma GCC visibility pop
