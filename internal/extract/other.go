package extract

func otherLanguages() []*Language { return nil }
