# Takes out of a listing what may change with no break.

# Two unstable traits, and the manual, which exists only in the documentation.
/::(Freeze|StructuralPartialEq) for|glow_stream::manual/d
# The private path of a sealing trait.
s/[a-z_:]*::Sealed\b/Sealed/g
# Whether an impl block names its lifetimes.
/^impl/ {
    s/'[a-z]\b/'_/g
    s/^impl<('_, )*/impl</
    s/^impl<'_>/impl/
}
s/^(pub [a-z ]*[a-z_:]+[A-Z][A-Za-z]*<)'[a-z]\b([^(]*>::)/\1'_\2/
