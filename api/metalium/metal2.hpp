#pragma once

#error "Metal 2.0 (ProgramSpec, DataflowBufferSpec) is not implemented in Tilework: use Program and CreateKernel"
