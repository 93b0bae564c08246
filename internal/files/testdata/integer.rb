A sparse matrix                                                         matrix  
             3             1             1             1
IUA                        2             2             2             0
(40I2)          (40I2)          (4I20)              
 1 2 3
 1 2
 9223372036854775807                 -10
