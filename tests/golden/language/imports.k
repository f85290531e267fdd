import "imported/motion.k"
import "imported/units.k"
import "imported/sample.h"

init(Trip) { { miles: 0.5, hours: 1 }, { miles: 1.5, hours: 2 } }
| computed trips |> print.ln("{{ distance(trips) }} {{ metres(1.0) }} {{ metres_per_mile }}")

init(Sample) { channel: 3, level: [0.5, 1.5] }
| kernel k |> self { k.level *= k.channel }
| computed c |> print.ln("{{ c[0].level }}")
