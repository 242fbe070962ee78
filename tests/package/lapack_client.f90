program client
  implicit none
  double precision :: a(2, 2) = reshape([4, 2, 2, 5], [2, 2]), b(2) = [8, 12]
  integer :: info

  call dposv('Lower', 2, 1, a, 2, b, 2, info)
  print '(2f8.4, i3)', b, info
  call dposv('Lower', 2, 1, a, 1, b, 2, info)
end program

subroutine xerbla(name, position)
  implicit none
  character(*), intent(in) :: name
  integer, intent(in) :: position

  print '(3a, i2)', 'xerbla: [', name, ']', position
end subroutine
