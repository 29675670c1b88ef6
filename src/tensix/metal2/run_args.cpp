// Metal 2.0's run arguments, which become runtime arguments and circular buffers' sizes and addresses.

#include <set>

#include "tilework/card/circular_buffers.hpp"
#include "tilework/tensix/metal2/named_program.hpp"

namespace tilework {
namespace {

enum class Giving : uint8_t { Everything, AllTensors, Some };

uint32_t varargs_on(const metal2::KernelSpec& kernel, const CoreCoord& node) {
    for (const auto& [nodes, count] : kernel.advanced_options.num_runtime_varargs_per_node) {
        if (AnyCores(nodes).set.contains(node)) {
            return count;
        }
    }
    return kernel.advanced_options.num_runtime_varargs;
}

/// What a call changes, kept apart until all of it is known to be good.
class NewArguments {
public:
    NewArguments(ProgramState& state, bool is_validated)
        : state_(state),
          named_(*state.named),
          is_validated_(is_validated),
          cbs_(state.spec.cbs),
          tensors_(state.spec.tensors) {
        for (size_t place = 0; place < named_.kernels.size(); ++place) {
            const metal2::KernelSpec& kernel = named_.spec.kernels[place];
            Words& words = kernels_.emplace_back(
                Words{state.spec.kernels[place].runtime_args, state.spec.kernels[place].common_runtime_args});
            words.common.resize(named_.kernels[place].first_vararg_word +
                                kernel.advanced_options.num_common_runtime_varargs);
            for (const CoreCoord& node : corerange_to_cores(named_.kernels[place].nodes)) {
                words.by_node[node].resize(kernel.runtime_arg_schema.runtime_arg_names.size() +
                                           varargs_on(kernel, node));
            }
        }
    }

    void take(const metal2::KernelRunArgs& given) {
        const size_t place = named_.place_of(given.kernel);
        const metal2::KernelSpec::RuntimeArgSchema& schema = named_.spec.kernels[place].runtime_arg_schema;
        Words& words = kernels_[place];
        const auto on = [&](const CoreCoord& node) -> std::vector<uint32_t>& {
            CARD_REQUIRES(
                words.by_node.contains(node),
                "Kernel '{}' is setting runtime arguments for node {}, but the kernel does not run on that node",
                given.kernel, node);
            return words.by_node[node];
        };
        const auto word_of = [&](const std::vector<std::string>& names, const std::string& name) {
            const auto found = std::ranges::find(names, name);
            CARD_REQUIRES(found != names.end(),
                          "Kernel '{}' sets the argument '{}', which is not declared in the schema", given.kernel,
                          name);
            return static_cast<size_t>(found - names.begin());
        };
        const auto fill_end = [&](std::vector<uint32_t>& all, size_t first, const std::vector<uint32_t>& varargs) {
            CARD_REQUIRES(varargs.size() == all.size() - first,
                          "Kernel '{}' expects {} vararg runtime args, but {} were provided", given.kernel,
                          all.size() - first, varargs.size());
            std::ranges::copy(varargs, all.begin() + static_cast<ptrdiff_t>(first));
        };
        for (const auto& [name, values] : given.runtime_arg_values) {
            const size_t word = word_of(schema.runtime_arg_names, name);
            for (const auto& [node, value] : values) {
                on(node)[word] = value;
            }
        }
        for (const auto& [name, value] : given.common_runtime_arg_values) {
            words.common[word_of(schema.common_runtime_arg_names, name)] = value;
        }
        for (const auto& [node, varargs] : given.advanced_options.runtime_varargs) {
            fill_end(on(node), schema.runtime_arg_names.size(), varargs);
        }
        if (const auto& varargs = given.advanced_options.common_runtime_varargs; !varargs.empty()) {
            fill_end(words.common, named_.kernels[place].first_vararg_word, varargs);
        }
    }

    void take(const metal2::DFBRunOverrides& given, const metal2::ProgramRunArgs& all) {
        const size_t place = named_.place_of(given.dfb);
        CbSpec& storage = cbs_[named_.buffers[place].storage];
        CbIndexSpec& buffer = *std::ranges::find(storage.indices, *given.dfb, &CbIndexSpec::name);
        // An alias may have changed the storage's size already.
        const uint64_t entries =
            given.num_entries.value_or(state_.spec.cbs[named_.buffers[place].storage].total_size / buffer.page_size);
        buffer.page_size = given.entry_size.value_or(buffer.page_size);
        CARD_REQUIRES(entries * buffer.page_size != 0 && std::in_range<uint32_t>(entries * buffer.page_size),
                      "dfb_run_overrides cannot give DFB '{}' {} entries of {} B", given.dfb, entries,
                      buffer.page_size);
        storage.total_size = static_cast<uint32_t>(entries * buffer.page_size);
        const auto& lender = named_.spec.dataflow_buffers[place].borrowed_from;
        CARD_REQUIRES(
            !lender || all.tensor_args.contains(*lender),
            "dfb_run_overrides resizes borrowed-memory DFB '{}', but its backing TensorParameter was not supplied",
            given.dfb);
    }

    void take(const metal2::TensorParamName& name, const MeshTensor& tensor) {
        const size_t place = named_.place_of(name);
        const metal2::TensorParameter& parameter = named_.spec.tensor_parameters[place];
        const Buffer& buffer = tensor.buffer();
        CARD_REQUIRES(!is_validated_ || metal2::tensorspecs_match_with_relaxation(parameter.spec, tensor.tensor_spec(),
                                                                                  parameter.relaxations),
                      "TensorArgument for binding '{}' supplied a MeshTensor whose TensorSpec does not match the "
                      "binding's declared spec: "
                      "it is {}, and the parameter {}",
                      name, tensor.tensor_spec(), parameter.spec);
        tensors_[place].buffer = tensor.storage().buffer;
        std::vector<uint32_t> words{buffer.address()};
        if (parameter.relaxations.dynamic_tensor_shape) {
            std::ranges::copy(named_.accessor_args(place, tensor.tensor_spec()).get_common_runtime_args(),
                              std::back_inserter(words));
            CARD_REQUIRES(
                words.size() == 1 + named_.accessor_args(place, parameter.spec).get_common_runtime_args().size(),
                "Tensor argument for TensorParameter '{}' has a sharded distribution of another rank than the "
                "parameter's",
                name);
        }
        for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
            const auto& bindings = named_.spec.kernels[kernel].tensor_bindings;
            for (size_t binding = 0; binding < bindings.size(); ++binding) {
                if (bindings[binding].tensor_parameter_name == name) {
                    std::ranges::copy(words,
                                      kernels_[kernel].common.begin() + named_.kernels[kernel].tensor_words[binding]);
                }
            }
        }
        lend(name, buffer);
    }

    void apply(Program& program) {
        place_scratchpads();
        for (KernelHandle kernel = 0; kernel < kernels_.size(); ++kernel) {
            SetCommonRuntimeArgs(program, kernel, kernels_[kernel].common);
            for (const auto& [node, words] : kernels_[kernel].by_node) {
                SetRuntimeArgs(program, kernel, node, words);
            }
        }
        state_.spec.cbs = std::move(cbs_);
        state_.spec.tensors = std::move(tensors_);
        state_.awaits_run_args = false;
    }

private:
    struct Words {
        std::map<CoreCoord, std::vector<uint32_t>> by_node;
        std::vector<uint32_t> common;
    };

    void lend(const metal2::TensorParamName& name, const Buffer& buffer) {
        for (size_t place = 0; place < named_.buffers.size(); ++place) {
            const metal2::DataflowBufferSpec& borrower = named_.spec.dataflow_buffers[place];
            if (borrower.borrowed_from == name) {
                CbSpec& storage = cbs_[named_.buffers[place].storage];
                CARD_REQUIRES(
                    buffer.is_l1() && storage.total_size <= buffer.aligned_size_per_bank(),
                    "Borrowed-memory DFB '{}' needs {} B of L1 a bank, but the tensor for '{}' has {} B in {}",
                    borrower.unique_id, storage.total_size, name, buffer.aligned_size_per_bank(), buffer.buffer_type());
                storage.address = buffer.address();
            }
        }
    }

    /// They lie after the buffers, where a launch will put them.
    void place_scratchpads() {
        if (named_.scratchpads.empty() || !state_.compiled_for) {
            return;
        }
        const PlacedBuffers placed = place_circular_buffers(needs_of(cbs_), *state_.compiled_for);
        for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
            uint32_t word = named_.kernels[kernel].first_scratchpad_word;
            for (const metal2::ScratchpadBinding& binding : named_.spec.kernels[kernel].scratchpad_bindings) {
                const size_t storage = named_.scratchpads[named_.place_of(binding.scratchpad_spec_name)].storage;
                kernels_[kernel].common[word++] = static_cast<uint32_t>(placed.addresses[storage]);
            }
        }
    }

    ProgramState& state_;
    const NamedProgram& named_;
    bool is_validated_;
    std::vector<Words> kernels_;
    std::vector<CbSpec> cbs_;
    std::vector<NamedTensor> tensors_;
};

void require_every_argument(const metal2::KernelSpec& kernel, const CoreRangeSet& nodes,
                            const metal2::KernelRunArgs& given) {
    for (const std::string& name : kernel.runtime_arg_schema.common_runtime_arg_names) {
        CARD_REQUIRES(given.common_runtime_arg_values.contains(name), "Kernel '{}' is missing named CRTA '{}'",
                      kernel.unique_id, name);
    }
    CARD_REQUIRES(
        given.advanced_options.common_runtime_varargs.size() == kernel.advanced_options.num_common_runtime_varargs,
        "Kernel '{}' expects {} vararg common runtime args, but {} were provided", kernel.unique_id,
        kernel.advanced_options.num_common_runtime_varargs, given.advanced_options.common_runtime_varargs.size());
    for (const CoreCoord& node : corerange_to_cores(nodes)) {
        for (const std::string& name : kernel.runtime_arg_schema.runtime_arg_names) {
            const auto values = given.runtime_arg_values.get(name);
            CARD_REQUIRES(values && values->contains(node),
                          "Kernel '{}' has the named RTA '{}' declared but no value provided for node {}",
                          kernel.unique_id, name, node);
        }
        CARD_REQUIRES(varargs_on(kernel, node) == 0 || given.advanced_options.runtime_varargs.contains(node),
                      "Kernel '{}' is missing vararg runtime args for node {}", kernel.unique_id, node);
    }
}

void require_complete(const NamedProgram& named, const metal2::ProgramRunArgs& args, Giving giving) {
    for (size_t place = 0; giving == Giving::Everything && place < named.kernels.size(); ++place) {
        const metal2::KernelSpec& kernel = named.spec.kernels[place];
        const auto given = std::ranges::find(args.kernel_run_args, kernel.unique_id, &metal2::KernelRunArgs::kernel);
        require_every_argument(kernel, named.kernels[place].nodes,
                               given != args.kernel_run_args.end() ? *given : metal2::KernelRunArgs{kernel.unique_id});
    }
    for (const metal2::TensorParameter& parameter : named.spec.tensor_parameters) {
        CARD_REQUIRES(giving == Giving::Some || args.tensor_args.contains(parameter.unique_id),
                      "TensorParameter '{}' is declared in the Program but has no TensorArgument entry",
                      parameter.unique_id);
    }
}

void give(std::string_view call, Program& program, const metal2::ProgramRunArgs& args, Giving giving,
          bool skip_validation) {
    on_behalf_of(call, [&] {
        ProgramState& state = program.state();
        CARD_REQUIRES(state.named != nullptr,
                      "it requires a Metal 2.0 Program. For a legacy Program, use SetRuntimeArgs");
        CARD_REQUIRES(giving == Giving::Everything || !state.awaits_run_args,
                      "Call SetProgramRunArgs at least once first");
        TILEWORK_REQUIRES(args.advanced_options.prefetcher_pipe_args.empty(), "prefetcher pipes are not implemented");
        NewArguments changed(state, !skip_validation);
        std::set<metal2::KernelSpecName> kernels;
        for (const metal2::KernelRunArgs& given : args.kernel_run_args) {
            CARD_REQUIRES(kernels.insert(given.kernel).second,
                          "Duplicate kernel '{}' in ProgramRunArgs.kernel_run_args", given.kernel);
            changed.take(given);
        }
        std::set<metal2::DFBSpecName> buffers;
        for (const metal2::DFBRunOverrides& given : args.dfb_run_overrides) {
            CARD_REQUIRES(buffers.insert(given.dfb).second, "Duplicate DFB '{}' in ProgramRunArgs.dfb_run_overrides",
                          given.dfb);
            changed.take(given, args);
        }
        for (const auto& [name, tensor] : args.tensor_args) {
            changed.take(name, metal2::mesh_tensor_of(tensor));
        }
        if (!skip_validation) {
            require_complete(*state.named, args, giving);
        }
        changed.apply(program);
    });
}

template <class Key, class Value>
void merge_into(metal2::Table<Key, Value>& all, const metal2::Table<Key, Value>& more, std::string_view what) {
    for (const auto& entry : more) {
        CARD_REQUIRES(all.insert(entry).second,
                      "MergeProgramRunArgs: {} '{}' is specified in more than one ProgramRunArgs", what, entry.first);
    }
}

void merge_kernel_into(metal2::KernelRunArgs& all, const metal2::KernelRunArgs& more) {
    for (const auto& [name, values] : more.runtime_arg_values) {
        merge_into(all.runtime_arg_values[name], values, fmt::format("runtime arg '{}' on node", name));
    }
    merge_into(all.common_runtime_arg_values, more.common_runtime_arg_values, "common runtime arg");
    merge_into(all.advanced_options.runtime_varargs, more.advanced_options.runtime_varargs,
               "the list of varargs on node");
    if (const auto& varargs = more.advanced_options.common_runtime_varargs; !varargs.empty()) {
        CARD_REQUIRES(
            all.advanced_options.common_runtime_varargs.empty(),
            "MergeProgramRunArgs: kernel '{}' common runtime varargs are specified in more than one ProgramRunArgs",
            all.kernel);
        all.advanced_options.common_runtime_varargs = varargs;
    }
}

}  // namespace
}  // namespace tilework

namespace tt::tt_metal::experimental {

void AddRuntimeArgsForNode(KernelRunArgs::RuntimeArgValues& values, const NodeCoord& node,
                           std::initializer_list<std::pair<std::string, uint32_t>> named) {
    for (const auto& [name, value] : named) {
        values[name].insert_or_assign(node, value);
    }
}

KernelRunArgs::RuntimeArgValues MakeRuntimeArgsForSingleNode(
    const NodeCoord& node, std::initializer_list<std::pair<std::string, uint32_t>> named) {
    KernelRunArgs::RuntimeArgValues values;
    AddRuntimeArgsForNode(values, node, named);
    return values;
}

void SetProgramRunArgs(Program& program, const ProgramRunArgs& args, bool skip_validation) {
    tilework::give(__func__, program, args, tilework::Giving::Everything, skip_validation);
}

void UpdateProgramRunArgs(Program& program, const ProgramRunArgs& args, bool skip_validation) {
    tilework::give(__func__, program, args, tilework::Giving::Some, skip_validation);
}

void UpdateTensorArgs(Program& program, const Table<TensorParamName, TensorArgument>& tensors, bool skip_validation) {
    tilework::give(__func__, program, {.tensor_args = tensors}, tilework::Giving::AllTensors, skip_validation);
}

ProgramRunArgs MergeProgramRunArgs(ProgramRunArgs base, std::span<const ProgramRunArgs> others,
                                   bool /*skip_validation*/) {
    for (const ProgramRunArgs& other : others) {
        for (const KernelRunArgs& kernel : other.kernel_run_args) {
            const auto found = std::ranges::find(base.kernel_run_args, kernel.kernel, &KernelRunArgs::kernel);
            tilework::merge_kernel_into(found != base.kernel_run_args.end()
                                            ? *found
                                            : base.kernel_run_args.emplace_back(KernelRunArgs{kernel.kernel}),
                                        kernel);
        }
        for (const DFBRunOverrides& sizes : other.dfb_run_overrides) {
            CARD_REQUIRES(std::ranges::count(base.dfb_run_overrides, sizes.dfb, &DFBRunOverrides::dfb) == 0,
                          "MergeProgramRunArgs: DFB '{}' overrides are specified in more than one ProgramRunArgs",
                          sizes.dfb);
            base.dfb_run_overrides.push_back(sizes);
        }
        tilework::merge_into(base.tensor_args, other.tensor_args, "TensorParameter");
        tilework::merge_into(base.advanced_options.prefetcher_pipe_args, other.advanced_options.prefetcher_pipe_args,
                             "prefetcher pipe");
    }
    return base;
}

}  // namespace tt::tt_metal::experimental
