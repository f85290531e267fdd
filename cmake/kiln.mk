# Rules that build X.o and X.h from X.k. Use: include $(shell kiln config --makefile)
#
# KILNFLAGS      more options for `kiln build`; -I and -D come from CPPFLAGS
# KILN_CFLAGS    for compiling code that includes X.h
# KILN_LIBS      for linking X.o
# KILN_DEPFILES  the depfiles to read; by default every *.k.d under this folder

# The kiln that this file came with. Make splits MAKEFILE_LIST at spaces, so a path that has one
# cannot be read from it, and PATH has to serve.
KILN ?= $(or $(wildcard $(dir $(lastword $(filter %/kiln.mk,$(MAKEFILE_LIST))))../../bin/kiln),kiln)
KILN_CFLAGS := $(shell $(KILN) config --cflags)
KILN_LIBS := $(shell $(KILN) config --libs)
KILN_DEPFILES ?= $(shell find . -name '*.k.d' 2>/dev/null | sed 's/[ \#]/\\&/g')

%.o %.h: %.k
	$(KILN) build '$<' --emit=obj -o '$*.o' --header '$*.h' -MF '$*.k.d' $(KILNFLAGS) --cppflags $(CPPFLAGS)

# The first rule of a depfile must not become the goal.
kiln_default_goal := $(.DEFAULT_GOAL)
-include $(KILN_DEPFILES)
.DEFAULT_GOAL := $(kiln_default_goal)
