package syntax

/*
extern char ending_char;
extern unsigned char level_count;
*/
import "C"

import "sync"

var luaScanner sync.Mutex

// holdScanner keeps parses from spoiling each other: Lua's scanner has the open string's quotes in two global variables.
func (l *Language) holdScanner() (release func()) {
	if l.Name != "lua" {
		return func() {}
	}
	luaScanner.Lock()
	C.ending_char, C.level_count = 0, 0
	return luaScanner.Unlock
}
