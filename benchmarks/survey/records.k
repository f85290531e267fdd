// Flows over wide records of mixed types.

shape(Trade) {
    time: i64, price: f64, bid: f64, ask: f64, order: u64, quantity: i32, fee: f32,
    account: u32, symbol: u16, venue: u8, is_buy: bool,
}

shape(Spark) {
    id: i64, mass: f64, x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, age: f32,
    bounces: i32, colour: u32, cell: u16, kind: u8, is_alive: bool,
}

shape(Reading) {
    time: i64, raw: i32, gain: f32, offset: f32, sensor: u32, value: f64, latitude: f64,
    longitude: f64, status: u8, is_valid: bool,
}

shape(Item) {
    order: i64, part: i64, price: f64, discount: f32, tax: f32, quantity: i32, day: i32,
    supplier: u32, line: u16, carrier: u8, is_shipped: bool,
}

kernel trade_totals(
    trades: Trade[n], venue: u8,
) -> (turnover: f64, position: i64, widest: f64, count: i64) {
    init(trades)
    | kernel t |> reduce {
        turnover[f64]
        position[i64]
        widest[f64] = 0.0
        count[i64]
        if (t.venue != venue) {
            turnover += t.price * t.quantity + t.fee
            position += if (t.is_buy) t.quantity else -t.quantity
            widest = max(widest, t.ask - t.bid)
            count += 1
        }
    }
    | reduce r |> return r.turnover, r.position, r.widest, r.count
}

kernel move_sparks(sparks: mut Spark[n], dt: f32) {
    init(sparks)
    | kernel s |> self {
        if (s.is_alive) {
            s.x += s.vx * dt
            s.y += s.vy * dt
            s.z += s.vz * dt
            s.age += dt
            if (s.z < 0.0 and s.vz < 0.0) {
                s.vz = -s.vz
                s.bounces += 1
            } else {
                s.vz -= 9.81 * dt
            }
        }
    }
}

kernel calibrate(readings: mut Reading[n], bound: f64) -> (total: f64, valid: i64) {
    init(readings)
    | kernel r |> self {
        r.value = f64(r.raw) * r.gain + r.offset
        r.is_valid = r.status != 0 and abs(r.value) < bound
    }
    |> reduce {
        total[f64]
        valid[i64]
        if (r.is_valid) {
            total += r.value
            valid += 1
        }
    }
    | reduce s |> return s.total, s.valid
}

// Totals for each carrier, after the first query of TPC-H.
kernel pricing(items: Item[n], last_day: i32) -> (charged: f64[8], units: i64[8], count: i64[8]) {
    init(items)
    | kernel item |> reduce {
        charged[f64[8]]
        units[i64[8]]
        count[i64[8]]
        if (item.is_shipped and item.day <= last_day) {
            charged[item.carrier] += item.price * (1.0 - item.discount) * (1.0 + item.tax)
            units[item.carrier] += item.quantity
            count[item.carrier] += 1
        }
    }
    | reduce r |> return r.charged, r.units, r.count
}
