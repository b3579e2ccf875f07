"""What users do after a search. Each job is a function that takes a `Corpus`, in a file of its own."""
