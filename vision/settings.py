"""What a user may set about the analysis of one camera."""

from pydantic import BaseModel, ConfigDict, Field


class AnalysisSettings(BaseModel):
    """Every default suits any fixed camera."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    rate_fps: float | None = Field(
        default=None, ge=1, le=240, description="Most frames analysed a second. Unset, it is 12.5."
    )
    max_side_px: int | None = Field(
        default=None,
        ge=160,
        le=8192,
        description="Larger pictures are shrunk by a whole factor until their longer side fits. Unset, it is 960.",
    )
    classes: tuple[str, ...] | None = Field(
        default=None, min_length=1, description="Classes to track. Unset, those of every model and `unknown`."
    )
    overhead: bool = Field(
        default=False, description="The camera looks straight down, so a track's position is the centre of its box."
    )
