; C = A * transpose(B), for row-major f16 A (m x k) and B (n x k), and f32 C.
; A workgroup of four waves makes a 64 x 64 tile of C; k is a positive multiple of 64.
; It is correct but slow: tuning-a-gemm.md speeds it up.
; asmlint: target=gfx942 workgroup-size=256

.set PITCH, 128                             ; bytes of LDS for a row of 64 halves
.set TILE_B, 64 * PITCH                     ; A's tile is at 0

.macro multiply a, b, acc
    v_mfma_f32_16x16x16_f16 a[\acc:\acc+3], v[\a:\a+1], v[\b:\b+1], a[\acc:\acc+3]
    v_mfma_f32_16x16x16_f16 a[\acc:\acc+3], v[\a+2:\a+3], v[\b+2:\b+3], a[\acc:\acc+3]
.endm

gemm:                                       ; s2 and s3 are the workgroup's x and y
    s_load_dwordx4 s[4:7], s[0:1], 0x0      ; a, b
    s_load_dwordx2 s[8:9], s[0:1], 0x10     ; c
    s_load_dwordx2 s[10:11], s[0:1], 0x18   ; n, k
    s_lshl_b32 s2, s2, 6
    s_lshl_b32 s3, s3, 6
    s_movk_i32 s12, PITCH

    ; Each work-item copies 16 bytes of two rows of each tile.
    v_lshrrev_b32 v1, 3, v0                 ; row
    v_and_b32 v2, 7, v0
    v_lshlrev_b32 v2, 4, v2                 ; byte in the row
    v_mad_u32_u24 v3, v1, s12, v2           ; where it goes
    s_waitcnt lgkmcnt(0)
    s_lshl_b32 s13, s11, 1                  ; bytes in a row of A or B
    v_add_u32 v4, s3, v1
    v_add_u32 v6, s2, v1
    v_mad_u32_u24 v4, v4, s13, v2           ; where A comes from
    v_mad_u32_u24 v6, v6, s13, v2           ; where B comes from
    v_lshl_add_u32 v5, s13, 5, v4           ; the same, 32 rows down
    v_lshl_add_u32 v7, s13, 5, v6

    ; Each wave owns a 32 x 32 quarter. A lane reads 16 bytes of row (lane % 16).
    v_and_b32 v1, 15, v0
    v_and_b32 v2, 48, v0                    ; 16 * (lane / 16)
    v_bfe_u32 v10, v0, 7, 1                 ; the wave's row
    v_bfe_u32 v11, v0, 6, 1                 ; and column
    v_lshl_add_u32 v8, v10, 5, v1
    v_lshl_add_u32 v11, v11, 5, v1
    v_mad_u32_u24 v8, v8, s12, v2           ; A's fragments
    v_mad_u32_u24 v9, v11, s12, v2          ; B's fragments
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    v_accvgpr_write_b32 a\n, 0
    .endr

.Lnext_tile:
    global_load_dwordx4 v[12:15], v4, s[4:5]
    global_load_dwordx4 v[16:19], v5, s[4:5]
    global_load_dwordx4 v[20:23], v6, s[6:7]
    global_load_dwordx4 v[24:27], v7, s[6:7]
    s_add_u32 s4, s4, 128
    s_addc_u32 s5, s5, 0
    s_add_u32 s6, s6, 128
    s_addc_u32 s7, s7, 0
    s_waitcnt vmcnt(0)
    s_barrier
    ds_write_b128 v3, v[12:15]
    ds_write_b128 v3, v[16:19] offset:32*PITCH
    ds_write_b128 v3, v[20:23] offset:TILE_B
    ds_write_b128 v3, v[24:27] offset:TILE_B+32*PITCH
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_b128 v[28:31], v8
    ds_read_b128 v[32:35], v9 offset:TILE_B
    ds_read_b128 v[36:39], v8 offset:16*PITCH
    ds_read_b128 v[40:43], v9 offset:TILE_B+16*PITCH
    ds_read_b128 v[44:47], v8 offset:64
    ds_read_b128 v[48:51], v9 offset:TILE_B+64
    ds_read_b128 v[52:55], v8 offset:16*PITCH+64
    ds_read_b128 v[56:59], v9 offset:TILE_B+16*PITCH+64
    s_waitcnt lgkmcnt(0)
    multiply 28, 32, 0
    multiply 36, 32, 4
    multiply 28, 40, 8
    multiply 36, 40, 12
    multiply 44, 48, 0
    multiply 52, 48, 4
    multiply 44, 56, 8
    multiply 52, 56, 12
    s_sub_u32 s11, s11, 64
    s_cmp_lg_u32 s11, 0
    s_cbranch_scc1 .Lnext_tile

    ; A lane's results are four rows of one column, in each of four 16 x 16 parts.
    v_lshl_add_u32 v10, v10, 5, s3
    v_lshrrev_b32 v2, 2, v2
    v_add_u32 v10, v10, v2
    v_add_u32 v11, s2, v11
    v_mad_u32_u24 v10, v10, s10, v11
    v_lshlrev_b32 v10, 2, v10
    s_lshl_b32 s10, s10, 2                  ; bytes in a row of C
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    v_mad_u32_u24 v1, s10, \n/4*16+\n%4, v10
    global_store_dword v1, a[\n], s[8:9]
    global_store_dword v1, a[\n+8], s[8:9] offset:64
    .endr
    s_endpgm
