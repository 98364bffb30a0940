package gate

import (
	"slices"
	"strings"
)

const wholeTree = ":/"

// options are the arguments of a git command.
type options struct{ flags, operands []string }

// parseOptions reads args as git does. Flags in valued take a value; those in attached take one only within their own word.
func parseOptions(args []string, valued, attached string) (o options) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			o.operands = append(o.operands, args[i+1:]...)
			return o
		case strings.HasPrefix(arg, "--"):
			flag, _, joined := strings.Cut(arg, "=")
			if o.flags = append(o.flags, flag); !joined && hasWord(valued, flag) {
				i++
			}
		case len(arg) > 1 && arg[0] == '-':
			for at := 1; at < len(arg); at++ {
				flag := "-" + arg[at:at+1]
				if o.flags = append(o.flags, flag); hasWord(valued, flag) && at == len(arg)-1 {
					i++
				}
				if hasWord(valued, flag) || hasWord(attached, flag) {
					break
				}
			}
		default:
			o.operands = append(o.operands, arg)
		}
	}
	return o
}

func (o options) has(flags string) bool {
	return slices.ContainsFunc(o.flags, func(flag string) bool { return hasWord(flags, flag) })
}

// pathspecs errs towards too many files when only the running shell can know them.
func (o options) pathspecs() []string {
	if len(o.operands) == 0 || slices.ContainsFunc(o.operands, expands) {
		return []string{wholeTree}
	}
	return o.operands
}

func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
