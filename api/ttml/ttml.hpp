#pragma once

#include <fmt/format.h>

// Upstream's headers bring these in, and programs count on it.
#include <filesystem>
#include <fstream>
#include <thread>

#include "tilework/api/metalium/cluster.hpp"
#include "tilework/api/ttml/xtensor_exchange.hpp"
#include "tilework/api/ttml/yaml_configs.hpp"
#include "tilework/api/ttnn/ttnn.hpp"
#include "tilework/train/autograd/graph_utils.hpp"
#include "tilework/train/checkpoints/checkpoint.hpp"
#include "tilework/train/core/clip_grad_norm.hpp"
#include "tilework/train/core/compute_kernel_config.hpp"
#include "tilework/train/core/mesh_device.hpp"
#include "tilework/train/core/random.hpp"
#include "tilework/train/datasets/datasets.hpp"
#include "tilework/train/distributed/comm_ops.hpp"
#include "tilework/train/distributed/linear.hpp"
#include "tilework/train/distributed/parallelism.hpp"
#include "tilework/train/distributed/ring_attention.hpp"
#include "tilework/train/distributed/synchronize.hpp"
#include "tilework/train/distributed/transformers.hpp"
#include "tilework/train/init/initializers.hpp"
#include "tilework/train/metal/ttnn_fixed.hpp"
#include "tilework/train/models/models.hpp"
#include "tilework/train/ops/ops.hpp"
#include "tilework/train/optimizers/adamw.hpp"
#include "tilework/train/optimizers/sgd.hpp"
#include "tilework/train/serialization/pretrained.hpp"
#include "tilework/train/serialization/serialization.hpp"
#include "tilework/train/utils/memory_tracker.hpp"

namespace ttml::autograd {
/// Where it was until 2025.
using modules::ModuleBase;
using modules::RunMode;
using serialization::NamedParameters;
}  // namespace ttml::autograd
