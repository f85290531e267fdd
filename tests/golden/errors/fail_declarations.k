const twice = 1
const twice = 2
fn f64() { }
