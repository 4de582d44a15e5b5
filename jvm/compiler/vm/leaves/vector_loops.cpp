// The stand-ins that are loops over vectors. Those are written once, in the three headers that are included twice here.
#include <array>
#include <bit>

#include "compiler/vm/leaves/leaves.h"
#include "cpu/x86_64/vectors.h"

BEGIN_AVX2
namespace carafe::compiler::with_avx2 {
using namespace avx2;
#include "compiler/vm/leaves/array_loops.h"
#include "compiler/vm/leaves/code_loops.h"
#include "compiler/vm/leaves/text_loops.h"
static CARAFE_FIND_STAND_INS(find, CARAFE_VECTOR_STAND_INS)
}  // namespace carafe::compiler::with_avx2
END_TARGET

BEGIN_AVX512
namespace carafe::compiler::with_avx512 {
using namespace avx512;
#include "compiler/vm/leaves/array_loops.h"  // NOLINT(readability-duplicate-include)
#include "compiler/vm/leaves/code_loops.h"   // NOLINT(readability-duplicate-include)
#include "compiler/vm/leaves/text_loops.h"   // NOLINT(readability-duplicate-include)
static CARAFE_FIND_STAND_INS(find, CARAFE_VECTOR_STAND_INS)
}  // namespace carafe::compiler::with_avx512
END_TARGET

namespace carafe::compiler {

Address vector_stand_in(size_t position) {
  return cpu_features().vector_bytes == avx512::kWidth ? with_avx512::find(position) : with_avx2::find(position);
}

}  // namespace carafe::compiler
