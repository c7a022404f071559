warpfold_part(warpfold_cuda absent.cpp)
