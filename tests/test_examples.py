"""The projects in examples/ build as their comments say, and print what is known by hand."""

pytest_plugins = ["projects"]


def test_make(project):
    project.copy("examples/make")
    project.run("make", "clean")
    assert "warning" not in project.run("make", "-j2")
    assert project.run("./app").splitlines() == [
        "peak -20.0 dB, rms -24.3 dB",
        "peak -14.0 dB after 6 dB of gain",
        "amplify: result must have shape [n] = [8], got [3] (n = 8 from samples)",
    ]


def test_cmake(project):
    project.copy("examples/cmake")
    folder = project.run("kiln", "config", "--cmakedir").strip()
    project.run("cmake", "-B", "build", "--fresh", f"-DKiln_DIR={folder}")
    assert "warning" not in project.run("cmake", "--build", "build")
    trace, *lines = project.run("build/app", env={"KILN_TRACE": "1"}).splitlines()
    assert "fall: fast path" in trace
    assert lines == [
        "stone is 5.1 m up",
        "ball is 0.7 m up",
        "lamp is 3.0 m up",
        "kinetic energy: 97 J",
    ]


def test_c(project):
    project.copy("examples/c")
    project.run("make", "clean")
    assert "warning" not in project.run("make", "-j2")
    fitted, refused = project.run("./app").splitlines()
    assert fitted == "y = 1.40 x + 3.50, off by 1.10 at the first point"
    assert "fit.k:5" in refused
    assert "the points need two different values of x" in refused
