import "units.k"

shape(Trip) { miles: f64, hours: f64 }

fn metres(miles: f64) -> f64 { return miles * metres_per_mile }
kernel distance(trips: Trip[n]) -> f64 { return metres(sum(trips.miles)) }

print.ln("This does not run when the file is imported.")
