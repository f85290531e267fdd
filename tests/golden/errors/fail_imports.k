import "missing.k"
import "missing.h"
import "fail_imports.k"
