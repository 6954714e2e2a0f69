// The whole program, in the order of a training step. Each file is included once.

#include "lanes.cuh"
#include "vector.cuh"
#include "layout.cuh"

#include "step.cu"
#include "scan.cu"
#include "sort.cu"
#include "project.cu"
#include "binning.cu"
#include "blend.cu"
#include "loss.cu"
#include "blend_gradient.cu"
#include "project_gradient.cu"
#include "update.cu"
#include "reorder.cu"

#ifndef __CUDACC__
#include "threads.cuh"
#pragma clang attribute pop
#endif
