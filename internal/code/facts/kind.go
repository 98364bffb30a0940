package facts

// Kind is what a symbol is.
type Kind string

// The kinds of code.
const (
	Function  Kind = "function"
	Method    Kind = "method"
	Class     Kind = "class"
	Dataclass Kind = "dataclass"
	Protocol  Kind = "protocol"
	Struct    Kind = "struct"
	Interface Kind = "interface" // traits too
	Enum      Kind = "enum"
	Type      Kind = "type"
	TypeAlias Kind = "type_alias"
	Constant  Kind = "constant"
	Variable  Kind = "variable"
	Property  Kind = "property" // fields too
	Module    Kind = "module"   // a namespace inside a file
	Macro     Kind = "macro"
)

// The kinds of style sheets, SQL and infrastructure, besides Table and Column.
const (
	Rule     Kind = "rule"
	View     Kind = "view"
	Index    Kind = "index"
	Resource Kind = "block" // of HCL
	Stage    Kind = "stage"
)

// The kinds of data.
const (
	Object    Kind = "object"
	Array     Kind = "array"
	String    Kind = "string"
	Number    Kind = "number"
	Bool      Kind = "bool"
	Null      Kind = "null"
	Table     Kind = "table"
	Element   Kind = "element"
	Attribute Kind = "attr"
	Column    Kind = "column"
)

// The kinds of documents, besides Table and Element.
const (
	Heading   Kind = "heading"
	CodeBlock Kind = "code_block"
	Landmark  Kind = "landmark"
)

// IsFunction reports whether symbols of this kind have a body that runs.
func (k Kind) IsFunction() bool { return k == Function || k == Method }

// IsType reports whether symbols of this kind can have instances.
func (k Kind) IsType() bool {
	switch k {
	case Class, Dataclass, Protocol, Struct, Interface, Enum, Type, TypeAlias:
		return true
	}
	return false
}

// IsData reports whether symbols of this kind hold a value.
func (k Kind) IsData() bool { return k == Constant || k == Variable || k == Property }

// Brief is the kind as outlines name it, in ast-mcp's words.
func (k Kind) Brief() string {
	switch k {
	case Constant:
		return "const"
	case Variable:
		return "var"
	case Dataclass, Protocol:
		return "class"
	case TypeAlias:
		return "type"
	}
	return string(k)
}
