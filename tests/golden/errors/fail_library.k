import std/graphics
