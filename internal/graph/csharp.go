package graph

func newCSharpRules(*Graph) rules { return plainRules{} }
