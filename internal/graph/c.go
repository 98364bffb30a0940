package graph

func newCRules(*Graph) rules { return plainRules{} }
