// A host's struct, which imports.k uses as a shape.
struct Sample {
    char channel;
    double level[2];
};
