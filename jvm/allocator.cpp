// Sends libjvm's `new` and `delete` to mimalloc. exports.map hides both, so the rest of the process keeps its own.
#include <mimalloc-new-delete.h>
