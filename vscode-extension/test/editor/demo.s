; Four waves stage a 64 x 16 tile of halves in LDS, and each multiplies 16 rows by their transpose.
; It lacks a barrier and an s_nop, and its LDS rows are not padded.
; asmlint: target=gfx942 workgroup-size=256

.set s_src, 4
.set s_dst, 6
.set v_addr, 1
.set v_row, 2
.set v_read, 3
.set v_tile, 4
.set v_frag, 6
.set v_acc, 8
.set v_scale, 12

gram:
    s_load_dwordx4 s[s_src:s_dst+1], s[0:1], 0
    v_lshlrev_b32 v[v_addr], 3, v0
    v_and_b32 v[v_row], 15, v0
    v_lshrrev_b32 v[v_read], 6, v0
    v_lshl_add_u32 v[v_row], v[v_row], 2, v[v_read]
    v_bfe_u32 v[v_read], v0, 4, 2
    v_lshl_add_u32 v[v_read], v[v_row], 2, v[v_read]
    v_lshlrev_b32 v[v_read], 3, v[v_read]
    s_waitcnt lgkmcnt(0)

    global_load_dwordx2 v[v_tile:v_tile+1], v[v_addr], s[s_src:s_src+1]
    global_load_dword v[v_scale], v[v_addr], s[s_src:s_src+1] offset:2048
    s_waitcnt vmcnt(1)
    ds_write_b64 v[v_addr], v[v_tile:v_tile+1]
    s_waitcnt lgkmcnt(0)
    ds_read_b64 v[v_frag:v_frag+1], v[v_read]
    s_waitcnt vmcnt(0) lgkmcnt(0)
    v_pk_mul_f16 v[v_frag], v[v_frag], v[v_scale]
    v_pk_mul_f16 v[v_frag+1], v[v_frag+1], v[v_scale]
    s_nop 1
    v_mfma_f32_16x16x16_f16 v[v_acc:v_acc+3], v[v_frag:v_frag+1], v[v_frag:v_frag+1], 0
    v_lshlrev_b32 v[v_addr], 4, v0
    global_store_dwordx4 v[v_addr], v[v_acc:v_acc+3], s[s_dst:s_dst+1]
    s_endpgm
