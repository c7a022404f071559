! Sums a Fortran array in its own order, through the C interface and iso_c_binding.
module warpfold
  use iso_c_binding
  implicit none

  integer(c_int32_t), parameter :: wf_float64 = 13, wf_sum = 1, wf_mean = 8
  integer(c_int64_t), parameter :: wf_exact = 16

  type, bind(c) :: wf_array
    type(c_ptr) :: data
    integer(c_int32_t) :: device(2) = 0
    integer(c_int32_t) :: dtype = wf_float64, rank = 0
    type(c_ptr) :: shape = c_null_ptr, strides = c_null_ptr
  end type

  ! The library takes the first fields of its options alone, since `size` says how many there are.
  type, bind(c) :: wf_reduce_options
    integer(c_size_t) :: size = 0
    type(c_ptr) :: stream = c_null_ptr, axes = c_null_ptr
    integer(c_int64_t) :: axis_count = 0
    type(c_ptr) :: offsets = c_null_ptr, where = c_null_ptr
    real(c_double) :: correction = 0
    integer(c_int64_t) :: flags = 0
  end type

  interface
    integer(c_int32_t) function wf_reduce(reduction, input, inputs, output, outputs, options) bind(c)
      import
      integer(c_int32_t), value :: reduction, inputs, outputs
      type(wf_array), intent(in) :: input, output
      type(wf_reduce_options), intent(in) :: options
    end function
  end interface
end module

program fields
  use warpfold
  implicit none
  real(c_double), target :: heat(4, 3, 5), total, time_mean(4, 3)  ! (longitude, latitude, time)
  integer(c_int64_t), target :: extents(3)
  integer(c_int32_t), target :: time_axis = 0
  type(wf_array) :: input, output
  type(wf_reduce_options) :: options

  heat = 1
  heat(:, :, 1) = 1d30
  heat(:, :, 5) = -1d30
  options%size = c_sizeof(options)

  ! With its extents reversed, a column-major array is a row-major one, whose order is that of its memory.
  extents = [size(heat, 3), size(heat, 2), size(heat, 1)]
  input = wf_array(c_loc(heat), rank=3, shape=c_loc(extents))
  options%flags = wf_exact
  if (wf_reduce(wf_sum, input, 1, wf_array(c_loc(total)), 1, options) /= 0) error stop "the sum failed"

  ! Fortran's last dimension is then axis 0.
  options%axes = c_loc(time_axis)
  options%axis_count = 1
  output = wf_array(c_loc(time_mean), rank=2, shape=c_loc(extents(2)))
  if (wf_reduce(wf_mean, input, 1, output, 1, options) /= 0) error stop "the mean failed"

  print "(a, f0.1, a, f3.1)", "total ", total, ", time mean ", time_mean(1, 1)
  if (total /= 36 .or. any(time_mean /= 0.6d0)) error stop "wrong result"
end program
