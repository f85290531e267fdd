"""The peers and the sizes of records.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import every_other, records
from survey.kernel import Kernel, prange, tasks_for

TRADE = """time:i8 price:f8 bid:f8 ask:f8 order:u8 quantity:i4 fee:f4 account:u4 symbol:u2
    venue:u1 is_buy:?"""
SPARK = """id:i8 mass:f8 x:f4 y:f4 z:f4 vx:f4 vy:f4 vz:f4 age:f4 bounces:i4 colour:u4 cell:u2
    kind:u1 is_alive:?"""
READING = """time:i8 raw:i4 gain:f4 offset:f4 sensor:u4 value:f8 latitude:f8 longitude:f8
    status:u1 is_valid:?"""
ITEM = """order:i8 part:i8 price:f8 discount:f4 tax:f4 quantity:i4 day:i4 supplier:u4 line:u2
    carrier:u1 is_shipped:?"""
EXTENTS = [(101,), (5001,), (1_200_001,), (100_001,)]


def trade_totals(xp: Any, t: Any, venue: int) -> Any:
    kept = t["venue"] != venue
    turnover = xp.sum((t["price"] * t["quantity"] + t["fee"]) * kept)
    position = xp.sum(xp.where(t["is_buy"], t["quantity"], -t["quantity"]) * kept)
    return turnover, position, xp.max((t["ask"] - t["bid"]) * kept), xp.sum(kept)


def trade_totals_loops(trades: Array, venue: int) -> Any:
    turnover, position, widest, count = 0.0, 0, 0.0, 0
    for i in prange(len(trades)):
        t = trades[i]
        kept = t["venue"] != venue  # It multiplies, since a branch on it is often mispredicted.
        turnover += (t["price"] * t["quantity"] + t["fee"]) * kept
        position += (t["quantity"] if t["is_buy"] else -t["quantity"]) * kept
        widest = max(widest, (t["ask"] - t["bid"]) * kept)
        count += kept
    return turnover, position, widest, count


def move_sparks(xp: Any, s: Any, dt: Any) -> Any:
    lived = dt * s["is_alive"]
    for axis in "xyz":
        s[axis] += s["v" + axis] * lived
    s["age"] += lived
    bounces = s["is_alive"] & (s["z"] < 0) & (s["vz"] < 0)
    s["vz"] = xp.where(bounces, -s["vz"], s["vz"] - 9.81 * lived)
    s["bounces"] += bounces
    return s


def move_sparks_loops(sparks: Array, dt: Any) -> None:
    for i in prange(len(sparks)):
        s = sparks[i]
        if s["is_alive"]:
            s["x"] += s["vx"] * dt
            s["y"] += s["vy"] * dt
            s["z"] += s["vz"] * dt
            s["age"] += dt
            bounces = (s["z"] < 0) & (s["vz"] < 0)
            s["vz"] = -s["vz"] if bounces else s["vz"] - np.float32(9.81) * dt
            s["bounces"] += bounces


def calibrate(xp: Any, r: Any, bound: float) -> Any:
    value = r["value"] = r["raw"] * r["gain"] + r["offset"]
    valid = r["is_valid"] = (r["status"] != 0) & (abs(value) < bound)
    return r, xp.sum(value * valid), xp.sum(valid)


def calibrate_loops(readings: Array, bound: float) -> Any:
    total, count = 0.0, 0
    for i in prange(len(readings)):
        r = readings[i]
        value = np.float64(r["raw"]) * r["gain"] + r["offset"]
        valid = (r["status"] != 0) & (abs(value) < bound)
        r["value"], r["is_valid"] = value, valid
        total += value * valid
        count += valid
    return total, count


def pricing(xp: Any, items: Any, last_day: int) -> Any:
    kept = items["is_shipped"] & (items["day"] <= last_day)
    carrier = items["carrier"][kept]
    charge = items["price"] * (1 - items["discount"]) * (1 + items["tax"])
    units = xp.astype(xp.bincount(carrier, items["quantity"][kept], 8), xp.int64)
    return xp.bincount(carrier, charge[kept], 8), units, xp.bincount(carrier, minlength=8)


def pricing_loops(items: Array, last_day: int) -> Any:
    n, tasks, one = len(items), tasks_for(len(items)), np.float32(1)
    charged = np.empty((tasks, 8))
    units, count = np.empty((tasks, 8), np.int64), np.empty((tasks, 8), np.int64)
    for task in prange(tasks):
        money, amount, lines = np.zeros(8), np.zeros(8, np.int64), np.zeros(8, np.int64)
        for i in range(task * n // tasks, (task + 1) * n // tasks):
            item = items[i]
            # It multiplies, since a branch on it is often mispredicted.
            kept, carrier = item["is_shipped"] & (item["day"] <= last_day), item["carrier"]
            money[carrier] += item["price"] * (one - item["discount"]) * (one + item["tax"]) * kept
            amount[carrier] += item["quantity"] * kept
            lines[carrier] += kept
        charged[task], units[task], count[task] = money, amount, lines
    return charged.sum(axis=0), units.sum(axis=0), count.sum(axis=0)


KERNELS = [
    Kernel(
        trade_totals,
        trade_totals_loops,
        lambda n: (records(n, TRADE), 3),
        EXTENTS,
        every_other,
        without=["jax", "torch"],
    ),
    Kernel(
        move_sparks,
        move_sparks_loops,
        lambda n: (records(n, SPARK), np.float32(0.01)),
        EXTENTS,
        lambda sparks: sparks[::-1].copy()[::-1],
        updates=1,
        without=["jax", "torch"],
    ),
    Kernel(
        calibrate,
        calibrate_loops,
        lambda n: (records(n, READING), 4.0),
        EXTENTS,
        every_other,
        updates=1,
        without=["jax", "torch"],
    ),
    Kernel(
        pricing,
        pricing_loops,
        lambda n: (records(n, ITEM), 6),
        [(101,), (6001,), (1_400_001,), (110_001,)],
        every_other,
        without=["jax", "torch"],
    ),
]
