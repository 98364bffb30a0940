package proc

// Claims keeps commands from meeting at a fixed port or a fixed name in a shared folder. The supervisor sees
// each attempt to take one. The first command keeps it until it ends;
// another that asks for it, or connects to it, is stopped as Displaced.
type Claims struct {
	Watch   bool
	Network bool     // watch ports and abstract sockets
	Shared  []string // folders in which new names are watched, and removed when the command ends
	Private []string // folders below those that are the command's own
	Await   []string // what earlier commands were displaced over; it starts only once it has them all
}
