#include "gradients/cases.h"

namespace brook::testing {

BROOK_GRADIENT_CASES(basic, cases) {
  cases.add({"Identity", {point({2, 3})}});
  cases.add({"Snapshot", {point({2, 3})}});
  cases.add({"IdentityN", {point({2}), tensor(1), point({})}});
  cases.add({"PlaceholderWithDefault", {point({2})}, {{"shape", PartialShape::unknown()}}});
}

}  // namespace brook::testing
