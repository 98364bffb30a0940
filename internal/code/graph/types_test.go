package graph

import "testing"

func TestAssigningToAnInheritedMemberUsesIt(t *testing.T) {
	checkMarks(t, `
-- a.py --
class Base:
    debug = False
class App(Base):
    def run(self):
        self.debug = True  # debug=>a.py::App.debug|a.py::Base.debug
`)
}
