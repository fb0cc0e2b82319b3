// The weights of gray for integers. They add up to 2^15, so a sum of 16-bit samples fits an int.
enum { RED = 9798, GREEN = 19235, BLUE = 3735 };

// Of ints or of vectors of them.
#define WEIGHED(first, second, third, blue_first)                                                  \
  (((blue_first ? BLUE : RED) * (first) + GREEN * (second) + (blue_first ? RED : BLUE) * (third) + \
    16384) >>                                                                                      \
   15)
