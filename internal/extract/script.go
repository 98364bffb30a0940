package extract

func scriptLanguages() []*Language { return nil }
