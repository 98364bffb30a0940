package graph

func newGoRules(*Graph) rules { return plainRules{} }
