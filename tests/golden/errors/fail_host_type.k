import "tagged.h"

kernel count(items: Tagged[n]) -> i64 { return n }
