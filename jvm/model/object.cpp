#include "model/object.h"

namespace carafe {

void check_object(const Object* object) {
  if (is_current_object != nullptr && !is_current_object(object)) fatal("%p is not a current object", object);
}

}  // namespace carafe
