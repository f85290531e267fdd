// Has no layout that a shape can describe.
union Tagged {
    int whole;
    float real;
};
