"""Operations on the bits of integers."""

from tensorbrook._elementwise import binary, unary
from tensorbrook._missing import explain_missing_names

bitwise_and = binary("BitwiseAnd", "`x & y`.")
bitwise_or = binary("BitwiseOr", "`x | y`.")
bitwise_xor = binary("BitwiseXor", "`x ^ y`.")
left_shift = binary("LeftShift", "`x << y`.")
right_shift = binary("RightShift", "`x >> y`.")
invert = unary("Invert", "`~x`.")

explain_missing_names(__name__)
