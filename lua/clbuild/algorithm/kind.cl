// Reports a fact about an expression's type.
kernel void kind(global int *answer) {
    *answer = ANSWER;
}
