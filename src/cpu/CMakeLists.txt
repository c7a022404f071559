warpfold_part(warpfold_cpu backend.cpp)
