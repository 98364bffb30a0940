package graph

func newRustRules(*Graph) rules { return plainRules{} }
