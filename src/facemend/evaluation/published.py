"""Other people's figures, quoted from their papers and not rerun. They are on other faces than ours."""


def _rows(metrics: str, **rows: tuple[float, ...]) -> dict[str, dict[str, float]]:
    return {name: dict(zip(metrics.split(", "), figures, strict=True)) for name, figures in rows.items()}


# By protocol: the source, and its table. DEGNet's code takes SSIM with a data range of 2.
QUOTED = {
    "central": (
        "DEGNet, Table III (CelebA-HQ)",
        _rows(
            "psnr, ssim range 2, ncc",
            PatchMatch=(23.190, 0.887, 0.952),
            CE=(26.076, 0.885, 0.978),
            GLCIC=(25.802, 0.886, 0.974),
            CA=(22.862, 0.844, 0.954),
            PICNet=(25.091, 0.869, 0.972),
            PEN=(25.717, 0.890, 0.975),
            DEGNet=(26.208, 0.895, 0.978),
        ),
    ),
    "side": (
        "DEGNet, Table V (side faces)",
        _rows(
            "psnr, ssim range 2",
            PatchMatch=(24.44, 0.873),
            CE=(25.35, 0.878),
            GLCIC=(25.06, 0.864),
            CA=(22.4, 0.844),
            PICNet=(24.87, 0.867),
            PEN=(25.24, 0.872),
            DEGNet=(25.36, 0.886),
        ),
    ),
    "rectangles": (
        "FCENet, Table 1 (CelebA, a looser crop)",
        _rows("psnr, ssim", CE=(24.499, 0.732), SII=(18.963, 0.685), GFC=(24.281, 0.836), FCENet=(24.944, 0.871)),
    ),
    "thin": ("LaMa, Table 1 (CelebA-HQ)", _rows("lpips", LaMa=(0.085,))),
    "thick": ("LaMa, Table 1 (CelebA-HQ)", _rows("lpips", LaMa=(0.098,))),
}
